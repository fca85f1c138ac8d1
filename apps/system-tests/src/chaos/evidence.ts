import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '@walship/client';
import type { History } from './history.js';
import type { Journal } from './journal.js';
import { readZnodes } from './leftovers.js';
import type { Site } from './site.js';

/** It has the timeline already. */
export async function newEvidenceFolder({ timeline }: Journal, seed: number): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), `walship-chaos-${seed}-`));
  await writeFile(join(folder, 'timeline.txt'), `${timeline.join('\n')}\n`);
  return folder;
}

/** Saves what it takes to study a failed run, and returns the folder. */
export async function keepEvidence(
  sites: readonly Site[],
  journal: Journal,
  history: History,
  seed: number,
): Promise<string> {
  const folder = await newEvidenceFolder(journal, seed);
  const save = (name: string, lines: readonly string[]): Promise<void> =>
    writeFile(join(folder, name), `${lines.join('\n')}\n`);
  await save(
    'history.jsonl',
    [...history.rows.values()].map((row) => JSON.stringify(row)),
  );
  for (const site of sites) {
    site.close();
    for (const { label, process } of site.processes) await save(`${label}.${process.pid}.log`, [process.stderr]);
    if (!site.db) continue;
    const znodes = await readZnodes(site.cluster, '/').catch((error) => [['unread', messageOf(error)]]);
    await save(
      `${site.name}-znodes.txt`,
      [...znodes].map((znode) => znode.join(' ')),
    );
    await Promise.all(site.hosts.map(({ process }) => process.kill()));
    await cp(site.cluster.dataDir, join(folder, site.name), { recursive: true });
  }
  return folder;
}
