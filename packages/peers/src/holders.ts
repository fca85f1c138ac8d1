import type { Session, Watcher } from '@walship/coord';
import { HOLDERS, SERVERS } from './znodes.js';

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
