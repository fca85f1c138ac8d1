/** Faults that take a whole cluster, with its coordinator. */
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Estate } from './estate.js';
import { conclude, describeCopy, pickStop, prepareWithCopy, type StateFault } from './fault.js';
import { copyFolder, swapFolder } from './files.js';
import { type Copy, Installation, unusedKey } from './installation.js';
import { Operator } from './operator.js';
import { judgeClone } from './verdict.js';
import { createSharedTable } from './work.js';

/** How long a clone gets to ship, if it does not say that it is held. */
const CLONE_MS_MAX = 3000;

type Role = 'source' | 'peer';

export const CLUSTER_FAULTS: readonly StateFault[] = [
  ...(['source', 'peer'] as const).flatMap((role): StateFault[] => [
    { name: `${role} cluster rolled back`, run: (estate) => rollBack(estate, role) },
    { name: `${role} cluster replaced by its copy`, run: (estate) => move(estate, role) },
    { name: `${role} cluster cloned beside it`, run: (estate) => cloneBeside(estate, role) },
  ]),
  { name: 'source cluster cloned in its place', run: (estate) => standIn(estate, false) },
  { name: 'source cluster emptied', run: (estate) => standIn(estate, true) },
  { name: 'peer cluster cloned in its place', run: clonePeerInPlace },
  { name: 'peer cluster emptied', run: emptyPeer },
  { name: 'data folder cloned beside its coordinator', run: joinWithCopy },
];

/** No fault, so it is not counted as one. */
export async function restart(estate: Estate): Promise<void> {
  const site = estate.random.pick([estate.source, estate.peer]);
  const paused = await prepareWithCopy(estate, site);
  await site.stop(pickStop(estate));
  await site.keep(await site.copy());
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  estate.journal.seen.add('ordinary restarts');
}

async function stopAndCopy(estate: Estate, site: Installation): Promise<{ paused: string[]; truth: Copy }> {
  const paused = await prepareWithCopy(estate, site);
  await site.stop(pickStop(estate));
  return { paused, truth: await site.copy() };
}

async function replaceFolder({ keepsakes }: Estate, site: Installation, copy: Copy | undefined): Promise<void> {
  await swapFolder(site.dataDir, copy?.path);
  await keepsakes.takeStock(site);
}

/** What came after the copy is gone by the operator's own act. The source must notice that its targets know more. */
async function rollBack(estate: Estate, role: Role): Promise<boolean> {
  const { random, journal, work, source } = estate;
  const site = estate[role];
  const judgedAtMs = Date.now();
  const { paused } = await stopAndCopy(estate, site);
  const copy = random.pick(site.copies);
  journal.note(`FAULT in the ${role}: rolled back to ${describeCopy(copy)}`);
  journal.seen.add(`rollbacks to a ${copy.isHot ? 'hot' : 'cold'} copy`);
  await replaceFolder(estate, site, copy);
  site.acknowledged.excuse(copy.atMs);

  const operator = new Operator(estate);
  await operator.start(site);
  // A hot copy may need mending before it takes writes.
  if (!copy.isHot && random.chance(0.5)) await work.write(source);
  await conclude(estate, operator, { paused });
  if (role === 'source' && !copy.isHot && copy.atMs < judgedAtMs && !operator.steps.includes('adopt')) {
    journal.violate('no silent difference', 'The source went back behind its targets, and was not held.');
  }
  return true;
}

/** Under the same key, as when a volume is moved. */
async function move(estate: Estate, role: Role): Promise<boolean> {
  const site = estate[role];
  const { paused, truth } = await stopAndCopy(estate, site);
  estate.journal.note(`FAULT in the ${role}: replaced by its copy`);
  await replaceFolder(estate, site, truth);
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  await site.keep(truth);
  return true;
}

/** On another port, with production's configuration, while the original runs or is stopped. */
async function cloneBeside(estate: Estate, role: Role): Promise<boolean> {
  const { random, journal } = estate;
  const site = estate[role];
  const paused = await prepareWithCopy(estate, site);
  if (random.chance(0.5)) {
    await site.stop(pickStop(estate));
    await site.keep(await site.copy());
  }
  const copy = site.isRunning ? random.pick(site.copies) : (site.copies.at(-1) as Copy);
  journal.note(`FAULT in the ${role}: ${describeCopy(copy)} runs on another port`);
  await runClone(estate, site, await unusedKey(), copy);
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  return true;
}

/** An older copy, or an empty folder, runs under the source's key for a while. Then the source is back. */
async function standIn(estate: Estate, isEmpty: boolean): Promise<boolean> {
  const { random, journal, source } = estate;
  // The newest copy cannot be told from a move, so it must be one that the targets have got past.
  const copy = isEmpty ? undefined : random.pick(source.copies.filter(({ isHot }) => !isHot));
  if (!isEmpty && !copy) return false;
  const { paused, truth } = await stopAndCopy(estate, source);
  journal.note(`FAULT in the source: ${copy ? describeCopy(copy) : 'an empty folder'} runs under its key`);
  await runClone(estate, source, source.layout.key, copy);
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  await source.keep(truth);
  return true;
}

/** Nothing that it writes may reach production. */
async function runClone(estate: Estate, site: Installation, key: string, copy: Copy | undefined): Promise<void> {
  const { random, work, journal } = estate;
  const clone = new Installation(estate, { ...site.layout, name: 'clone', key });
  if (copy) await copyFolder(copy.path, clone.dataDir);
  const operator = new Operator(estate, { identity: 'clone' });
  await operator.start(clone);
  if (!copy) await createSharedTable(clone);
  const { admin } = clone.db;
  for (const { id } of await admin.listPeers()) await admin.enablePeer(id);
  // A hot copy may have regions that cannot open.
  await work.write(clone, undefined, copy?.isHot ? CLONE_MS_MAX : undefined).catch((error) => {
    if (!copy?.isHot) throw error;
  });
  let isHeld = false;
  for (const endMs = performance.now() + CLONE_MS_MAX; !isHeld && performance.now() < endMs; await sleep(20)) {
    const { hold, peers } = await admin.replicationStatus();
    isHeld = hold !== undefined;
    if (peers.every(({ lagMs }) => lagMs === 0)) break;
  }
  if (isHeld) journal.seen.add('clones held');
  if (isHeld && random.chance(0.4)) {
    await operator.settle([clone]);
    await work.write(clone);
  }
  await clone.stop(pickStop(estate));
  await judgeClone(estate);
  await rm(clone.dataDir, { recursive: true });
}

/** The copy takes what the source ships, and writes of its own. Then the original is back, and lacks all of that. */
async function clonePeerInPlace(estate: Estate): Promise<boolean> {
  const { journal, work, source, peer } = estate;
  const { paused, truth } = await stopAndCopy(estate, peer);
  journal.note('FAULT in the peer: its copy runs under its key');
  const clone = new Installation(estate, { ...peer.layout, name: 'clone' });
  await copyFolder(truth.path, clone.dataDir);
  const operator = new Operator(estate);
  await operator.start(clone);
  await work.write(clone);
  await work.run(source, 2);
  await operator.settle([clone, source]);
  await clone.stop(pickStop(estate));
  await rm(clone.dataDir, { recursive: true });
  await conclude(estate, operator, { isHarmless: true, paused });
  await peer.keep(truth);
  return true;
}

/** A new cluster then answers under the peer's key. */
async function emptyPeer(estate: Estate): Promise<boolean> {
  const { random, journal, work, source, peer } = estate;
  const { paused, truth } = await stopAndCopy(estate, peer);
  journal.note('FAULT in the peer: emptied');
  await replaceFolder(estate, peer, undefined);
  if (random.chance(0.5)) await work.run(source, 1);
  const putBack = { site: peer, run: () => swapFolder(peer.dataDir, truth.path) };
  const operator = new Operator(estate, { putBack, prefersPutBack: random.chance(0.5) });
  await operator.settle([peer, source]);
  if (operator.steps.includes('add_peer')) {
    peer.acknowledged.excuse(0);
    // They are of another cluster now, or have it as their peer.
    for (const site of [source, peer]) site.copies.length = 0;
  }
  await conclude(estate, operator, { paused });
  return true;
}

/** Someone starts a copy of the folder and forgets to change the key, so it meets the running cluster's coordinator. */
async function joinWithCopy(estate: Estate): Promise<boolean> {
  const { random, journal, work, source } = estate;
  const paused = await prepareWithCopy(estate, source);
  if (random.chance(0.5)) await source.keep(await source.copy());
  const copy = random.pick([random.pick(source.copies), source.copies.at(-1) as Copy]);
  journal.note(`FAULT in the source: ${describeCopy(copy)} is started under its key while it runs`);
  const clone = new Installation(estate, { ...source.layout, name: 'clone', servers: 1 });
  await copyFolder(copy.path, clone.dataDir);
  if ((await clone.start()) === undefined) {
    await source.db.admin.balance();
    await work.run(source, 3);
    await clone.stop(pickStop(estate));
  }
  await rm(clone.dataDir, { recursive: true });
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  return true;
}
