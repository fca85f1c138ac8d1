import type { JSX } from 'preact';
import type { Health, InboundView, Overview } from '../api.js';
import { Badge, worstFirst } from './health.js';
import { KINDS } from './peer-card.js';
import { linkTo } from './route.js';
import { ago, counted } from './units.js';

const LINKS_SHOWN = 6;

export function Topology({ overview, isLive }: { overview: Overview; isLive: boolean }): JSX.Element {
  const { key, servers, atMs } = overview;
  const worst = worstFirst(overview.peers).slice(0, LINKS_SHOWN);
  const peers = overview.peers.filter((peer) => worst.includes(peer));
  const inbound = worstFirst(overview.inbound).slice(0, LINKS_SHOWN);
  const left = overview.peers.length - peers.length + overview.inbound.length - inbound.length;

  return (
    <section class="card topology" aria-label="Topology">
      <div class="diagram">
        {inbound.length > 0 && (
          <>
            <ul class="sources" aria-label="Inbound paths">
              {inbound.map((each) => (
                <Source key={each.path.join()} {...each} nowMs={isLive ? atMs : undefined} />
              ))}
            </ul>
            <Wires healths={inbound.map(({ health }) => health)} isInbound />
          </>
        )}
        <div class="hub">
          <small>This cluster</small>
          <strong title={key}>{key.slice(key.indexOf('/'))}</strong>
          {isLive && (
            <small>
              {counted(servers.length, 'server')} ·{' '}
              {counted(
                servers.reduce((sum, { facts }) => sum + (facts?.regions ?? 0), 0),
                'region',
              )}
            </small>
          )}
        </div>
        {peers.length > 0 && (
          <>
            <Wires healths={peers.map(({ health }) => health)} />
            <ul class="targets" aria-label="Peers">
              {peers.map(({ id, kind, health }) => (
                <li key={id} class={`node ${health} ${kind}`}>
                  <a href={linkTo('peers', id)}>{id}</a>
                  <small>{KINDS[kind]}</small>
                  <Badge health={health} />
                </li>
              ))}
            </ul>
          </>
        )}
      </div>
      {left > 0 && <small>{counted(left, 'more link')} in no worse state</small>}
    </section>
  );
}

/** Without `nowMs`, the figures are old. */
function Source(props: InboundView & { nowMs: number | undefined }): JSX.Element {
  const { path, health, throughMs, lastEditAtMs, passesHBase, nowMs } = props;
  const [origin, ...via] = path;
  const labels = { idle: 'Current', moving: 'Receiving', unknown: passesHBase && nowMs ? 'Quiet' : 'Unknown' };
  let progress = 'progress not known';
  if (nowMs && throughMs) progress = `complete to ${ago(throughMs, nowMs)}`;
  else if (nowMs && lastEditAtMs) progress = `last edit ${ago(lastEditAtMs, nowMs)}`;
  return (
    <li class={`node ${health}`}>
      <div>
        <strong title={origin}>{origin}</strong>
        <small title={via.join(' > ')}>
          {passesHBase && 'HBase · '}
          {via.length > 0 && `via ${via.join(' > ')} · `}
          {progress}
        </small>
      </div>
      <Badge health={health} label={labels[health]} />
    </li>
  );
}

/** Fans out from the cluster to a list of nodes of equal height. */
function Wires({ healths, isInbound }: { healths: readonly Health[]; isInbound?: boolean }): JSX.Element {
  return (
    <div class={`wires ${isInbound ? 'in' : 'out'}`} aria-hidden="true">
      {healths.map((health, index) => {
        const share = (index + 0.5) / healths.length;
        const [atHub, atNode] = [50 + (share - 0.5) * 24, share * 100];
        const [from, to] = isInbound ? [atNode, atHub] : [atHub, atNode];
        return (
          <div key={index} class={`wire ${health}`}>
            <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
              <path d={`M0 ${from}C50 ${from} 40 ${to} 92 ${to}H98`} />
            </svg>
            <i style={{ top: `${to}%` }} />
          </div>
        );
      })}
    </div>
  );
}
