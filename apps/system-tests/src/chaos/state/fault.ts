/** What the faults have in common. One fault runs at a time, from the work before it to the verdict. */
import { type Estate, peerIdsOf } from './estate.js';
import type { Copy, Installation } from './installation.js';
import type { Operator } from './operator.js';
import { judgeContents } from './verdict.js';

export interface StateFault {
  /** The piece of state, and what happens to it. */
  readonly name: string;
  /** False if it found nothing to change, and so does not count. */
  run(estate: Estate): Promise<boolean>;
}

export function pickStop({ random, journal }: Estate): 'kill -9' | 'clean stop' {
  const how = random.pick(['kill -9', 'clean stop'] as const);
  journal.seen.add(`stops by ${how}`);
  return how;
}

/** Works on both clusters, and runs `meanwhile` in the middle of that. Gives the peers that it paused for a backlog. */
export async function prepare(
  estate: Estate,
  { needsBacklog = false, meanwhile }: { readonly needsBacklog?: boolean; meanwhile?(): Promise<unknown> },
): Promise<string[]> {
  const { random, work, source, peer, journal } = estate;
  const paused = needsBacklog || random.chance(0.3) ? random.shuffled(peerIdsOf(estate)).slice(random.below(3)) : [];
  await work.run(source, 2);
  for (const id of paused) await source.db.admin.disablePeer(id);
  if (paused.length > 0) journal.note(`paused for a backlog: ${paused.join(', ')}`);
  await Promise.all([work.run(source, 2).then(() => work.run(peer, 2)), meanwhile?.()]);
  await work.run(source, 2);
  return paused;
}

/** As `prepare`, and half of the time copies the site while it works. */
export function prepareWithCopy(estate: Estate, site: Installation, needsBacklog = false): Promise<string[]> {
  const isCopied = estate.random.chance(0.5) || site.copies.length === 0;
  return prepare(estate, { needsBacklog, meanwhile: async () => isCopied && site.keep(await site.copy()) });
}

export function describeCopy({ isHot, atMs }: Copy): string {
  return `the ${isHot ? 'hot' : 'cold'} copy of ${new Date(atMs).toISOString()}`;
}

export interface Expectation {
  /** Set if nothing was lost, so that no message may ask for a command. */
  readonly isHarmless?: boolean;
  /** The run paused these itself, so enabling them is no remedy. */
  readonly paused?: readonly string[];
}

/** Lets the operator bring both clusters to rest, and then runs every checker. */
export async function conclude(estate: Estate, operator: Operator, expectation: Expectation): Promise<void> {
  const { source, peer, keepsakes, journal } = estate;
  await operator.settle([peer, source]);
  await judgeContents(estate);
  for (const site of [source, peer]) {
    site.checkStayedUp();
    await keepsakes.checkStock(site);
    await keepsakes.plantStrays(site);
  }
  const steps = operator.steps.filter((step) => step !== 'enable_peer' || !expectation.paused?.length);
  if (expectation.isHarmless && steps.length > 0) {
    journal.violate('no needless command', `Nothing was lost, and yet it took: ${steps.join(', ')}.`);
  } else if (steps[0] === 'put back' && steps.length > 1) {
    journal.violate('nothing destroyed', `Putting the state back was not enough. It took: ${steps.join(', ')}.`);
  }
}
