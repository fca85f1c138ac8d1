/** Faults in a stopped cluster's data folder, or in one part of it. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Estate } from './estate.js';
import { conclude, describeCopy, pickStop, prepareWithCopy, type StateFault } from './fault.js';
import {
  copyInto,
  DAMAGES,
  type Damage,
  damageFile,
  differences,
  fingerprint,
  listFiles,
  replaceEntries,
} from './files.js';
import type { Copy, Installation } from './installation.js';
import { DAMAGED_JOURNAL, isStray } from './keepsakes.js';
import { Operator } from './operator.js';
import { TABLE } from './work.js';

const PEER_SHARE = 0.25;
/** What a crashed server acknowledged in its last second may go unnoticed with the end of its log. */
const UNNOTICED_MS = 1000;
/** Neither holds any state. */
const SPARE = /\/(ballast|reserve|lock-\w+)$/;

interface Piece {
  readonly name: string;
  /** Picks its entries at the top of the data folder. */
  isPart(entry: string): boolean;
}

const part = (name: string, own: string): Piece => ({ name, isPart: (entry) => entry === own });
const COORDINATOR = part("coordinator's journal", 'coordinator');
const IDENTITY = part('cluster.json', 'cluster.json');
const MANIFEST = part('manifest', 'manifest');
const LIVE_LOGS = part('live logs', 'WALs');
const ARCHIVED_LOGS = part('archived logs', 'oldWALs');
const STORE_FILES = part('store files', 'data');
const DATA_FOLDER: Piece = { name: 'data folder', isPart: (entry) => entry !== 'coordinator' };

interface Scene {
  readonly estate: Estate;
  readonly site: Installation;
  readonly piece: Piece;
  /** The folder as the stop left it. */
  readonly truth: Copy;
}

interface Action {
  readonly name: string;
  readonly isHarmless?: boolean;
  readonly isDamage?: boolean;
  /** Says what it did. */
  strike(scene: Scene): Promise<string>;
}

const ROLL_BACK: Action = {
  name: 'rolled back',
  async strike({ estate, site, piece }) {
    const copy = estate.random.pick(site.copies);
    await replaceEntries(site.dataDir, copy.path, piece.isPart);
    estate.journal.seen.add(`rollbacks to a ${copy.isHot ? 'hot' : 'cold'} copy`);
    return `to ${describeCopy(copy)}`;
  },
};

const EMPTY: Action = {
  name: 'emptied',
  async strike({ estate, site, piece }) {
    // An unmounted volume leaves its mount point, and a careless `rm -r` does not.
    if (estate.random.chance(0.5)) return replaceEntries(site.dataDir, undefined, piece.isPart).then(() => 'all gone');
    for (const name of await filesOf(site, piece)) await rm(join(site.dataDir, name));
    return 'its files gone, its folders left';
  },
};

const COPY: Action = {
  name: 'replaced by its copy',
  isHarmless: true,
  strike: ({ site, piece, truth }) =>
    replaceEntries(site.dataDir, truth.path, piece.isPart).then(() => 'byte for byte'),
};

function onOneFile(name: string, act: (path: string, estate: Estate) => Promise<string>): Action {
  return {
    name,
    async strike({ estate, site, piece }) {
      const names = (await filesOf(site, piece)).filter((each) => !isStray(each) && !SPARE.test(each));
      if (names.length === 0) return 'no such file';
      const file = estate.random.pick(names);
      return `${file} ${await act(join(site.dataDir, file), estate)}`;
    },
  };
}

const DELETE_ONE = onOneFile('one file deleted', (path) => rm(path).then(() => 'deleted'));
const damaging = (damage: Damage): Action => ({
  ...onOneFile(damage, (path, { random }) => damageFile(path, damage, random)),
  isDamage: true,
});
const DAMAGING = DAMAGES.map(damaging);
const EVERY_ACTION = [ROLL_BACK, EMPTY, DELETE_ONE, COPY, ...DAMAGING];

export const FOLDER_FAULTS: readonly StateFault[] = (
  [
    [COORDINATOR, [ROLL_BACK, EMPTY, COPY, ...DAMAGING]],
    [DATA_FOLDER, [ROLL_BACK, EMPTY, COPY]],
    // It never changes, so an older copy is the same file.
    [IDENTITY, [DELETE_ONE, COPY, ...DAMAGING]],
    [MANIFEST, EVERY_ACTION],
    [LIVE_LOGS, EVERY_ACTION],
    [ARCHIVED_LOGS, EVERY_ACTION],
    [STORE_FILES, EVERY_ACTION],
  ] as const
).flatMap(([piece, actions]) =>
  actions.map((action) => ({ name: `${piece.name} ${action.name}`, run: (estate) => run(estate, piece, action) })),
);

async function run(estate: Estate, piece: Piece, action: Action): Promise<boolean> {
  const { random, journal, work, keepsakes, source, peer } = estate;
  const site = piece !== ARCHIVED_LOGS && random.chance(PEER_SHARE) ? peer : source;
  const prefersPutBack = random.chance(0.35);
  const paused = await prepareWithCopy(estate, site, piece === ARCHIVED_LOGS);
  if (piece === ARCHIVED_LOGS) await archiveLogs(site);
  if (piece === STORE_FILES) await site.db.admin.flush(TABLE);

  // A clean stop leaves no live log.
  const how = piece === LIVE_LOGS && action !== ROLL_BACK ? 'kill -9' : pickStop(estate);
  const mayCutLogs = how === 'kill -9' && piece.isPart('WALs') && !action.isHarmless;
  // Otherwise all of the work would fall into the last second.
  if (mayCutLogs && random.chance(0.7)) await sleep(UNNOTICED_MS + 50);
  if (random.chance(0.5)) await work.write(site);
  const stoppedAtMs = Date.now();
  await site.stop(how);
  if (site === peer) await work.run(source, 1);

  const [truth, before] = [await site.copy(), await fingerprint(site.dataDir)];
  const done = await action.strike({ estate, site, piece, truth });
  const after = await fingerprint(site.dataDir);
  const changed = differences(before, after);
  journal.note(`FAULT in the ${site.name}: ${piece.name} ${action.name}: ${done}`);
  await keepsakes.takeStock(site);

  const putBack = async (hasServed: boolean): Promise<void> => {
    if (!hasServed) return replaceEntries(site.dataDir, truth.path, piece.isPart);
    for (const name of changed) if (before.has(name)) await putFileBack(site, truth, name);
  };
  const operator = new Operator(estate, { putBack: { site, run: putBack }, prefersPutBack });
  const isHarmless = action.isHarmless || changed.length === 0;
  if (piece.isPart('data') && !isHarmless) await scrub(operator, site);
  await operator.settle([peer, source]);
  if (mayCutLogs && !operator.steps.includes('put back')) site.acknowledged.excuse(stoppedAtMs - UNNOTICED_MS);
  await conclude(estate, operator, { isHarmless, paused });

  // A journal that lacks its end is an older journal, and the coordinator goes on using it.
  const isInUse = piece === COORDINATOR && !operator.refusals.some((refusal) => DAMAGED_JOURNAL.test(refusal));
  const isGivenUp =
    action.isDamage && !isInUse && operator.steps.some((step) => step === 'recover' || step === 'scrub');
  if (isGivenUp && changed.length > 0) await keepsakes.checkSetAside(site, changed[0], after.get(changed[0]) as string);
  await site.keep(truth);
  return action.isHarmless === true || changed.some((name) => !isStray(name));
}

async function filesOf({ dataDir }: Installation, piece: Piece): Promise<string[]> {
  return (await listFiles(dataDir)).filter((name) => piece.isPart(name.split('/')[0]));
}

/** Leaves logs that only the paused peers' queues still need. */
async function archiveLogs({ db, dataDir }: Installation): Promise<void> {
  await db.admin.rollLog();
  for (const { name } of await db.admin.listTables()) await db.admin.flush(name);
  const isArchived = async (): Promise<boolean> => !(await listFiles(dataDir, 'oldWALs')).every(isStray);
  for (let looks = 0; looks < 50 && !(await isArchived()); looks++) await sleep(20);
}

/** Stands in for the background scrub, which would otherwise find this damage in the middle of a later fault. */
async function scrub(operator: Operator, site: Installation): Promise<void> {
  await operator.start(site);
  const { code, stdout, stderr } = await site.run(['scrub']);
  if (code !== 0) await operator.obey(site, stdout + stderr);
}

/** Once a cluster has served again, only logs and store files can be put back. A log may have been moved meanwhile. */
async function putFileBack({ dataDir }: Installation, truth: Copy, name: string): Promise<void> {
  if (!/^(WALs|oldWALs|data)\//.test(name) || isStray(name)) return;
  const moved = (await listFiles(dataDir)).find((each) => /WALs\//.test(each) && basename(each) === basename(name));
  const fenced = `${dirname(name)}-splitting`;
  const place = moved ?? (existsSync(join(dataDir, fenced)) ? join(fenced, basename(name)) : name);
  await copyInto(join(truth.path, name), join(dataDir, place));
}
