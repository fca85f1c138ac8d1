import type { Health, PeerView } from '../api.js';
import { WORST_FIRST } from './health.js';
import { counted, DURATION, written } from './units.js';

interface Verdict {
  readonly health: Health;
  readonly headline: string;
  readonly detail: string;
}

/** All the peers in one line, which is that of the worst. */
export function verdictOf(peers: readonly PeerView[]): Verdict {
  const held = peers.find(({ isHeld }) => isHeld);
  if (held) return { health: 'stalled', headline: 'Replication is held', detail: held.reason ?? '' };

  const groups = WORST_FIRST.map((health) => peers.filter((peer) => peer.health === health));
  const worst = groups.find((group) => group.length > 0);
  if (!worst) return { health: 'idle', headline: 'No peers', detail: "Add one with the shell's add_peer." };

  const [{ health, id }] = worst;
  const subject = worst.length === 1 ? `Peer ${id} is` : `${worst.length} peers are`;
  const headlines: Record<Health, string> = {
    stalled: `${subject} stalled`,
    unknown: `${subject} in an unknown state`,
    paused: `${subject} paused`,
    moving: 'Replication is moving',
    idle: 'Every peer is caught up',
  };
  const furthest = peers.reduce((a, b) => (b.lagMs > a.lagMs ? b : a));
  const tally = groups.flatMap((group) => (group.length > 0 ? `${group.length} ${group[0].health}` : [])).join(', ');
  const lag = furthest.lagMs > 0 ? ` Furthest behind is ${furthest.id}, by ${written(furthest.lagMs, DURATION)}.` : '';
  return { health, headline: headlines[health], detail: `${counted(peers.length, 'peer')}: ${tally}.${lag}` };
}
