import { isCoordError, type Session, tryLock, type Watcher } from '@walship/coord';
import { HOLDERS, LOCK, SERVERS } from '../znodes.js';
import type { QueueStore } from './queue-store.js';
import { readQueuesOf } from './stored-queue.js';

export interface Holders {
  readonly live: string[];
  /** Their queues are not all taken over yet. */
  readonly dead: string[];
}

export async function readHolders(session: Session, watcher?: Watcher): Promise<Holders> {
  // A server joins `rs` before it holds queues, so in this order one that is only starting is never taken for dead.
  const [holders, servers] = await Promise.all([
    session.childNames(HOLDERS, watcher),
    session.childNames(SERVERS, watcher),
  ]);
  return {
    live: holders.filter((holder) => servers.includes(holder)),
    dead: holders.filter((holder) => !servers.includes(holder)),
  };
}

/**
 * Races for a dead server's lock, and as the winner moves its queues to `store`, one multi each. The lock is ephemeral,
 * so a claimant that dies midway leaves the rest to the next, and what it had moved is taken from it in turn.
 */
export async function takeOver(
  session: Session,
  dead: string,
  heir: { readonly name: string; readonly store: QueueStore; onInherited(): void },
  watcher: Watcher,
): Promise<void> {
  const lock = `${HOLDERS}/${dead}/${LOCK}`;
  try {
    while (!(await tryLock(session, lock, heir.name))) if (await session.stat(lock, watcher)) return;
  } catch (error) {
    // Another server has finished the job.
    if (isCoordError(error, 'NO_NODE')) return;
    throw error;
  }
  for (const queue of await readQueuesOf(session, dead)) {
    await heir.store.inherit(queue);
    heir.onInherited();
  }
  await session.multi([
    { type: 'delete', path: lock },
    { type: 'delete', path: `${HOLDERS}/${dead}` },
  ]);
}
