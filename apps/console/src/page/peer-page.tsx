import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PeerHistory, Span } from '../api.js';
import { Chart, SERIES } from './chart.js';
import { useFeed } from './feed.js';
import { Note, PeerCard } from './peer-card.js';
import { QueueTable } from './queues.js';
import type { Situation } from './situation.js';

const SPANS: Record<Span, string> = { '5m': '5 min', '2h': '2 hours', '24h': '24 hours' };

export function PeerPage({ id, ...situation }: Situation & { id: string }): JSX.Element {
  const { overview, isLive } = situation;
  const [span, setSpan] = useState<Span>('5m');
  const [{ data }] = useFeed<PeerHistory[]>(`api/history?${new URLSearchParams({ span, peer: id })}`, 2000);
  const peer = overview.peers.find((each) => each.id === id);
  if (!peer) return <Note health="unknown">There is no peer {id}.</Note>;
  return (
    <>
      <div class="bar">
        <h1>
          <a href="#peers">Peers</a> / {id}
        </h1>
        <fieldset class="segments" aria-label="History">
          {(Object.keys(SPANS) as Span[]).map((each) => (
            <button key={each} type="button" aria-pressed={each === span} onClick={() => setSpan(each)}>
              {SPANS[each]}
            </button>
          ))}
        </fieldset>
      </div>
      <PeerCard {...situation} peer={peer} />
      <div class="charts">
        {Object.values(SERIES).map((series) => (
          <Chart key={series.title} series={series} points={data?.[0]?.points ?? []} />
        ))}
      </div>
      {isLive && <QueueTable peers={[peer]} nowMs={overview.atMs} />}
    </>
  );
}
