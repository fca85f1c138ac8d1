/** A target that went back is owed a refill: a whole copy, and the removal of what came from here and is gone here. */
import { isWalshipError, type Logger } from '@walship/base';
import type { Peer } from '@walship/wire-protocol';
import { historyOf, withOwed } from '../history.js';
import type { PeerStore } from '../peer-store.js';

/** `reason` is a sentence about the peer, which status shows until the refill is done. */
export function withRefill(peer: Peer, reason: string): Peer {
  const owed = withOwed(peer, 'resyncAt');
  const history = historyOf(owed);
  return Object.assign(owed, {
    history: { ...history, refill: { at: history.revision, reason, foundAtMs: Date.now() } },
  });
}

/**
 * Resolves once the debt is stored, after which lag and `waitForReplication` count it. `evidence` names what was found,
 * so that servers that find the same thing order one refill between them.
 */
export async function oweRefill(
  { peers, logger }: { readonly peers: PeerStore; readonly logger: Logger },
  { id, identity }: Peer,
  { reason, evidence }: { readonly reason: string; readonly evidence: string },
): Promise<void> {
  const change = (peer: Peer): Peer => (peer.identity === identity ? withRefill(peer, reason) : peer);
  try {
    await peers.update(id, `refill of ${identity} for ${evidence}`, change);
    logger.warn({ peer: id }, `${reason} It will be refilled.`);
  } catch (error) {
    if (!isWalshipError(error, 'PEER_NOT_FOUND')) throw error;
  }
}
