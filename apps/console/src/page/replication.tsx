import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { PeerHistory } from '../api.js';
import { useFeed } from './feed.js';
import { HealthIcon, worstFirst } from './health.js';
import { Note, PeerCard } from './peer-card.js';
import type { Situation } from './situation.js';
import { Topology } from './topology.js';
import { verdictOf } from './verdict.js';

const PROBLEMS_SHOWN = 3;

export function Replication(situation: Situation): JSX.Element {
  const { overview, isLive } = situation;
  const [{ data: histories }] = useFeed<PeerHistory[]>('api/history?span=5m', 2000);
  const { health, headline, detail } = verdictOf(overview.peers);
  const problems = overview.servers.flatMap(({ name, problems }) => problems.map((each) => `Server ${name}: ${each}`));

  // Worst first when the view opens, and then fixed, so that no button moves from under the pointer.
  const { current: order } = useRef(new Set<string>());
  for (const { id } of worstFirst(overview.peers)) order.add(id);
  const peers = [...order].flatMap((id) => overview.peers.find((peer) => peer.id === id) ?? []);

  return (
    <>
      {isLive && (
        <div class={`verdict ${health}`}>
          <HealthIcon health={health} />
          <div>
            <h1 aria-live="polite">{headline}</h1>
            <p>{detail}</p>
          </div>
        </div>
      )}
      {isLive &&
        problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
          <Note key={problem} health="stalled">
            {problem} <a href="#servers">See the servers</a>
          </Note>
        ))}
      <Topology overview={overview} isLive={isLive} />
      {peers.map((peer) => (
        <PeerCard
          key={peer.id}
          {...situation}
          peer={peer}
          points={histories?.find(({ id }) => id === peer.id)?.points}
        />
      ))}
    </>
  );
}
