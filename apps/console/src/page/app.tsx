import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Overview } from '../api.js';
import { type Feed, useFeed } from './feed.js';
import { HealthIcon } from './health.js';
import { PeerPage } from './peer-page.js';
import { QueueTable } from './queues.js';
import { Replication } from './replication.js';
import { useRoute } from './route.js';
import { Regions, Servers, Tables } from './storage.js';
import { clockTime } from './units.js';
import { verdictOf } from './verdict.js';

const VIEWS = { peers: 'Replication', queues: 'Queues', servers: 'Servers', tables: 'Tables', regions: 'Regions' };

export function App(): JSX.Element {
  const [asked, name] = useRoute();
  const view = Object.hasOwn(VIEWS, asked) ? (asked as keyof typeof VIEWS) : 'peers';
  const [feed, refresh] = useFeed<Overview>('api/overview');
  const isLive = !feed.trouble;
  const overview = feed.data && (isLive ? feed.data : outdated(feed.data));

  const title = isLive ? overview && verdictOf(overview.peers).headline : 'No current status';
  useEffect(() => {
    document.title = title ? `${title} · walship` : 'walship';
  }, [title]);

  // A link that is followed may leave the page, and must not take the keyboard's place with it.
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!name) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [name]);

  return (
    <>
      <header class="top">
        <a class="brand" href="#peers">
          <img src="icon.svg" alt="" width="26" height="26" />
          walship
        </a>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([id, label]) => (
            <a key={id} href={`#${id}`} aria-current={id === view ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <span class="key mono">{overview?.key}</span>
        <span class={`pulse ${isLive && overview ? 'moving' : 'unknown'}`}>
          {isLive ? (overview ? 'Live' : 'Loading') : 'Offline'}
        </span>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        {!isLive && <Lost feed={feed} />}
        {overview && view === 'peers' && !name && <Replication {...{ overview, isLive, refresh }} />}
        {overview && view === 'peers' && name && <PeerPage key={name} id={name} {...{ overview, isLive, refresh }} />}
        {overview && isLive && view === 'queues' && <QueueTable peers={overview.peers} nowMs={overview.atMs} />}
        {overview && isLive && view === 'servers' && <Servers servers={overview.servers} />}
        {isLive && view === 'tables' && <Tables />}
        {isLive && view === 'regions' && <Regions table={name} />}
      </main>
    </>
  );
}

/** What an old answer still says: which links there are. */
function outdated(overview: Overview): Overview {
  const nothing = { health: 'unknown', reason: null, warning: null, queues: [], copies: [], verify: null } as const;
  return {
    ...overview,
    peers: overview.peers.map((peer) => ({ ...peer, ...nothing })),
    inbound: overview.inbound.map((each) => ({ ...each, health: 'unknown' })),
  };
}

function Lost({ feed: { trouble, data, receivedAtMs } }: { feed: Feed<Overview> }): JSX.Element {
  const others = (data?.servers ?? [])
    .flatMap(({ facts }) => facts?.httpUrl ?? [])
    .filter((url) => /^https?:/.test(url) && url !== location.origin);
  return (
    <div class="verdict lost unknown" role="alert">
      <HealthIcon health="unknown" />
      <div>
        <h1>No current status{receivedAtMs ? ` since ${clockTime(receivedAtMs)}` : ''}</h1>
        <p>
          {trouble} This page keeps trying.
          {others.length > 0 && ' Other servers:'}
          {others.slice(0, 3).map((url) => (
            <a key={url} class="other" href={url}>
              {url}
            </a>
          ))}
        </p>
      </div>
    </div>
  );
}

function ThemeSwitch(): JSX.Element {
  const [isDark, setDark] = useState<boolean>();
  const toggle = (): void => {
    const next = !(isDark ?? matchMedia('(prefers-color-scheme: dark)').matches);
    document.documentElement.style.colorScheme = next ? 'dark' : 'light';
    setDark(next);
  };
  return (
    <button type="button" class="plain" onClick={toggle} aria-label="Switch between light and dark">
      <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}
