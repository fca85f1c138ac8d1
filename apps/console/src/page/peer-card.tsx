import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Health, PeerView, Point, VerifyView } from '../api.js';
import { Plot, SERIES } from './chart.js';
import { request } from './feed.js';
import { Badge, HealthIcon } from './health.js';
import { linkTo } from './route.js';
import type { Situation } from './situation.js';
import { ago, amount, BYTE_RATE, BYTES, counted, type Unit, written } from './units.js';

const CHANGE_MS_MAX = 20_000;
const COPIES_SHOWN = 3;

export const KINDS: Record<PeerView['kind'], string> = { cluster: 'walship', hbase: 'HBase', sink: 'sink' };

interface PeerCardProps extends Situation {
  readonly peer: PeerView;
  readonly points?: readonly Point[];
}

export function PeerCard({ peer, points, overview, isLive, refresh }: PeerCardProps): JSX.Element {
  const { id, health, queues, copies, throughput, verify } = peer;
  const [isChanging, setChanging] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const action = health === 'paused' ? 'Resume' : 'Pause';
  const change = async (): Promise<void> => {
    if (isChanging || !isLive) return;
    setChanging(true);
    setRefusal(undefined);
    await request(`api/${action.toLowerCase()}?peer=${encodeURIComponent(id)}`, 'POST', CHANGE_MS_MAX).then(
      refresh,
      (error: Error) => setRefusal(`${action} was not confirmed. ${error.message}`),
    );
    setChanging(false);
  };

  const current = (value: number | undefined): number | undefined => (isLive ? value : undefined);
  const inherited = queues.filter(({ kind }) => kind !== 'normal').length;
  const parked = new Set(queues.flatMap((queue) => queue.parked.map(({ table }) => table))).size;
  const queueFacts = [inherited > 0 && `${inherited} recovered`, parked > 0 && `${counted(parked, 'table')} parked`];

  return (
    <article class={`card peer ${health}`} aria-label={`Peer ${id}`}>
      <header>
        <h2>
          <a href={linkTo('peers', id)}>{id}</a>
          <Badge health={health} />
        </h2>
        <small>
          {KINDS[peer.kind]} <span class="mono">{peer.target}</span>
        </small>
      </header>
      <dl>
        <Figure {...SERIES.lag} value={current(peer.lagMs)}>
          {points && <Plot points={points} series={SERIES.lag} />}
        </Figure>
        <Figure {...SERIES.throughput} value={current(throughput?.rowsPerSecond)}>
          {points ? (
            <Plot points={points} series={SERIES.throughput} />
          ) : (
            isLive && throughput && <small>{written(throughput.bytesPerSecond, BYTE_RATE)}</small>
          )}
        </Figure>
        <Figure {...SERIES.backlog} value={current(peer.backlogBytes)}>
          {points && <Plot points={points} series={SERIES.backlog} />}
        </Figure>
        <Figure
          title="Log held"
          about="Log files that the store is done with, and that are kept only for peers."
          unit={BYTES}
          value={current(peer.heldBytes ?? undefined)}
        >
          {isLive && (
            <small>
              by {counted(queues.length, 'queue')}
              <br />
              {queueFacts.filter(Boolean).join(', ')}
            </small>
          )}
        </Figure>
      </dl>
      <button type="button" onClick={change} aria-disabled={isChanging || !isLive} aria-label={`${action} peer ${id}`}>
        <HealthIcon health={action === 'Pause' ? 'paused' : 'moving'} />
        {action}
      </button>
      <footer>
        {refusal && (
          <Note health="stalled" role="alert">
            {refusal}
          </Note>
        )}
        {peer.reason && <Note health={health}>{peer.reason}</Note>}
        {peer.warning && <Note health="stalled">{peer.warning}</Note>}
        {copies
          .toSorted((a, b) => b.share - a.share)
          .slice(0, COPIES_SHOWN)
          .map(({ table, kind, share, rowsRead }) => (
            <Progress key={table} title={`${kind === 'copy' ? 'Copying' : 'Resyncing'} ${table}`} share={share}>
              {counted(rowsRead, 'row')}
            </Progress>
          ))}
        {copies.length > COPIES_SHOWN && <small>and {counted(copies.length - COPIES_SHOWN, 'more table')}</small>}
        {verify && <Verify verify={verify} nowMs={overview.atMs} />}
      </footer>
    </article>
  );
}

export function Note(props: { health: Health; role?: 'alert'; children: ComponentChildren }): JSX.Element {
  return (
    <p class={`note ${props.health}`} role={props.role}>
      <HealthIcon health={props.health} />
      <span>{props.children}</span>
    </p>
  );
}

interface FigureProps {
  readonly title: string;
  readonly about: string;
  readonly unit: Unit;
  /** Undefined if it is not known. */
  readonly value: number | undefined;
  readonly children: ComponentChildren;
}

function Figure({ title, about, unit, value, children }: FigureProps): JSX.Element {
  const [number, name] = value === undefined ? ['–', ''] : amount(value, unit);
  return (
    <div class="figure">
      <dt title={about}>{title}</dt>
      <dd>
        <b>{number}</b> {name}
        {children}
      </dd>
    </div>
  );
}

function Progress(props: { title: string; share: number; children: ComponentChildren }): JSX.Element {
  return (
    <label class="progress">
      <span>{props.title}</span>
      <progress value={props.share} />
      <small>
        about {Math.floor(100 * props.share)}% · {props.children}
      </small>
    </label>
  );
}

function Verify({ verify, nowMs }: { verify: VerifyView; nowMs: number }): JSX.Element {
  const { outcome, share, goodRows, badRows, atMs } = verify;
  const scope = verify.table ?? 'all tables';
  const counts = `${counted(goodRows, 'row')} equal, ${badRows.toLocaleString('en-US')} different`;
  if (outcome === 'running') {
    return (
      <Progress title={`Verifying ${scope}`} share={share}>
        {counts}
      </Progress>
    );
  }
  const health = ({ equal: 'idle', different: 'stalled', unfinished: 'unknown' } as const)[outcome];
  return (
    <Note health={health}>
      Verify of {scope} {outcome === 'unfinished' ? 'ended without a verdict' : 'finished'} {ago(atMs, nowMs)}: {counts}
      .
    </Note>
  );
}
