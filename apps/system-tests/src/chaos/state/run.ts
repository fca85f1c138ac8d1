import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@walship/client';
import { Random } from '@walship/testkit';
import { Testbed } from '../../testbed.js';
import { newEvidenceFolder } from '../evidence.js';
import { Journal } from '../journal.js';
import type { ChaosReport } from '../run.js';
import { CLUSTER_FAULTS, restart } from './cluster-faults.js';
import { type Estate, PEER_ID } from './estate.js';
import { conclude, type StateFault } from './fault.js';
import { copyFolder } from './files.js';
import { FOLDER_FAULTS } from './folder-faults.js';
import { Installation, type Surroundings, unusedKey } from './installation.js';
import { Keepsakes } from './keepsakes.js';
import { Operator } from './operator.js';
import { targetFaults } from './target-faults.js';
import { archiveTarget, configureSinks, customTarget, type MarkedTarget } from './targets.js';
import { createSharedTable, Work } from './work.js';

const RESTART_SHARE = 0.08;

export interface StateChaosOptions {
  readonly seed: number;
  readonly faults: number;
  /** Only the faults whose names match. */
  readonly only?: RegExp;
  /** Besides the run's own. */
  readonly targets?: readonly MarkedTarget[];
}

/** One run on new clusters. It ends at the first broken promise, since later verdicts would rest on it. */
export async function runStateChaos(options: StateChaosOptions): Promise<ChaosReport> {
  await using bed = new Testbed();
  const journal = new Journal();
  try {
    await injectFaults(await setUp({ bed, journal }, options), options);
  } catch (error) {
    journal.violate('a way out', messageOf(error));
  }
  const { faults, seen, violations } = journal;
  if (violations.length === 0) return { faults, seen, violations };
  const evidence = await newEvidenceFolder(journal, options.seed);
  await writeFile(join(evidence, 'processes.log'), bed.logs(Infinity));
  await copyFolder(bed.path(), evidence);
  return { faults, seen, violations, evidence };
}

async function setUp(surroundings: Surroundings, { seed, targets: more = [] }: StateChaosOptions): Promise<Estate> {
  const { bed, journal } = surroundings;
  const random = new Random(seed);
  const targets = [archiveTarget(bed), customTarget(bed), ...more];
  const install = async (name: string, servers: number, args: readonly string[]): Promise<Installation> =>
    new Installation(surroundings, { name, key: await unusedKey(), servers, args });
  const source = await install('source', seed % 3 === 0 ? 2 : 1, await configureSinks(bed, targets));
  const peer = await install('peer', seed % 5 === 0 ? 2 : 1, []);
  const [work, keepsakes] = [new Work(random, journal), new Keepsakes(journal)];
  const estate = { ...surroundings, random, work, keepsakes, source, peer, targets };

  const operator = new Operator(estate);
  await Promise.all([source, peer].map((site) => operator.start(site).then(() => createSharedTable(site))));
  await source.db.admin.addPeer(PEER_ID, { clusterKey: peer.layout.key });
  for (const { name } of targets) await source.db.admin.addPeer(name, { sink: name });
  for (const site of [source, peer]) await work.run(site, 4);
  await conclude(estate, operator, { isHarmless: true });
  return estate;
}

/** Deals from a shuffled deck, so that every kind comes up before any comes twice. */
async function injectFaults(estate: Estate, { faults, only = /./ }: StateChaosOptions): Promise<void> {
  const { random, journal, targets } = estate;
  const every = [...FOLDER_FAULTS, ...CLUSTER_FAULTS, ...targets.flatMap(targetFaults)];
  const kinds = every.filter(({ name }) => only.test(name));
  if (kinds.length === 0)
    throw new Error(`No fault matches ${only}. There are: ${every.map(({ name }) => name).join(', ')}.`);
  let deck: StateFault[] = [];
  while (journal.faults.total < faults && journal.violations.length === 0) {
    if (deck.length === 0) deck = random.shuffled(kinds);
    const { name, run } = deck.pop() as StateFault;
    journal.note(`--- ${name}`);
    const hasStruck = await run(estate);
    if (hasStruck) journal.faults.add(name);
    // It also leaves a cold copy, which a fault that found nothing to strike may have lacked.
    if (journal.violations.length === 0 && (!hasStruck || random.chance(RESTART_SHARE))) await restart(estate);
  }
}
