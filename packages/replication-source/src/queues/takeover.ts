import { isCoordError, type Session, tryLock, type Watcher } from '@walship/coord';
import { HOLDERS, LOCK, readQueuesOf } from '@walship/peers';
import type { QueueStore } from './queue-store.js';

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
