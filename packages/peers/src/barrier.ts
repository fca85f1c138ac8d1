import { Backoff } from '@walship/base';
import type { Session } from '@walship/coord';
import type { LogEnd, Peer } from '@walship/wire-protocol';
import { readHolders } from './holders.js';
import type { Members } from './members.js';

/** How long one server waits for delivery before it answers that it is not done. */
export const DELIVERY_WAIT_MS = 1000;

/**
 * One round of waiting for a peer to have all that the cluster has acknowledged. `marks` holds the end of each server's
 * log when it was first asked; this fills it in, and a later round that is given the same marks has the same goal.
 *
 * It waits for a moment at which every queue is with a live server, and then asks those servers. A queue leaves its
 * holder only by death, so if they all answer, no queue has slipped between them. The caller has synced the session.
 */
export async function awaitReplication(
  {
    session,
    members,
    storesOffsets,
    logsOnly,
  }: {
    readonly session: Session;
    readonly members: Members;
    readonly storesOffsets?: boolean;
    readonly logsOnly?: boolean;
  },
  { id, identity }: Peer,
  marks: Record<string, LogEnd>,
  signal: AbortSignal,
): Promise<boolean> {
  const backoff = new Backoff({ firstMs: 1, maxMs: 50 });
  for (;;) {
    const { live, dead } = await readHolders(session);
    if (dead.length === 0) {
      const answers = await Promise.all(
        live.map(async (server) => {
          const request = { id, identity, mark: marks[server], waitMs: DELIVERY_WAIT_MS, storesOffsets, logsOnly };
          const reply = await members.ask(server, 'awaitDelivery', request, signal);
          if (reply) marks[server] = reply.mark;
          return reply?.done;
        }),
      );
      if (!answers.includes(undefined)) return !answers.includes(false);
    }
    await backoff.wait(signal);
  }
}
