import type { JSX } from 'preact';
import type { RegionView, ServerView, Storage, TableView } from '../api.js';
import { useFeed } from './feed.js';
import { Badge } from './health.js';
import { bytesColumn, type Column, Listing } from './listing.js';
import { Note } from './peer-card.js';
import { linkTo } from './route.js';
import { BYTES, written } from './units.js';

const STORAGE_POLL_MS = 5000;

const serverBytes = (title: string, fact: 'storedBytes' | 'memoryBytes'): Column<ServerView> => ({
  ...bytesColumn(title, ({ facts }) => facts?.[fact] ?? 0),
  show: ({ facts }) => (facts ? written(facts[fact], BYTES) : '–'),
});

const SERVER_COLUMNS: Column<ServerView>[] = [
  {
    title: 'Server',
    value: ({ name }) => name,
    show: ({ name, facts }) =>
      /^https?:/.test(facts?.httpUrl ?? '') ? <a href={`${facts?.httpUrl}`}>{name}</a> : name,
    style: 'mono',
  },
  {
    title: 'State',
    value: ({ facts, problems }) => (facts ? (problems.length > 0 ? 'trouble' : 'up') : 'silent'),
    show: ({ facts, problems }) => {
      if (!facts) return <Badge health="unknown" label="Silent" />;
      return problems.length > 0 ? <Badge health="stalled" label="Trouble" /> : <Badge health="idle" label="Up" />;
    },
  },
  { title: 'Role', value: ({ facts }) => (facts?.isMaster ? 'master' : '') },
  { title: 'Version', value: ({ facts }) => facts?.version ?? '' },
  { title: 'Regions', value: ({ facts }) => facts?.regions ?? '–', style: 'number' },
  serverBytes('Stored', 'storedBytes'),
  serverBytes('Memory', 'memoryBytes'),
  {
    title: 'Trouble',
    value: ({ problems }) => problems.join(' '),
    show: ({ problems }) => <div class="prose">{problems.join(' ')}</div>,
  },
];

const TABLE_COLUMNS: Column<TableView>[] = [
  { title: 'Table', value: ({ name }) => name, show: ({ name }) => <a href={linkTo('regions', name)}>{name}</a> },
  { title: 'State', value: ({ enabled }) => (enabled ? 'enabled' : 'disabled') },
  ...[true, false].map(
    (wanted): Column<TableView> => ({
      title: wanted ? 'Replicated families' : 'Local families',
      value: ({ families }) =>
        families.flatMap(({ name, isReplicated }) => (isReplicated === wanted ? name : [])).join(', '),
      style: 'mono',
    }),
  ),
  { title: 'Regions', value: ({ regions }) => regions, style: 'number' },
  bytesColumn('Stored', ({ storedBytes }) => storedBytes),
];

const REGION_COLUMNS: Column<RegionView>[] = [
  { title: 'Table', value: ({ table }) => table },
  { title: 'Start key', value: ({ start }) => start, style: 'mono' },
  { title: 'Stop key', value: ({ stop }) => stop, style: 'mono' },
  { title: 'Server', value: ({ server }) => server, style: 'mono' },
  { title: 'Files', value: ({ files }) => files, style: 'number' },
  bytesColumn('In files', ({ fileBytes }) => fileBytes),
  bytesColumn('In memory', ({ memstoreBytes }) => memstoreBytes),
  { title: 'Id', value: ({ id }) => id, style: 'mono' },
];

export function Servers({ servers }: { servers: readonly ServerView[] }): JSX.Element {
  return <Listing title="Servers" rows={servers} columns={SERVER_COLUMNS} keyOf={({ name }) => name} />;
}

export function Tables(): JSX.Element {
  return useStorage(({ tables }) => (
    <Listing title="Tables" rows={tables} columns={TABLE_COLUMNS} keyOf={({ name }) => name} />
  ));
}

/** An empty `table` means all. */
export function Regions({ table }: { table: string }): JSX.Element {
  return useStorage(({ regions }) => (
    <Listing
      title={table ? `Regions of ${table}` : 'Regions'}
      rows={regions.filter((region) => !table || region.table === table)}
      columns={REGION_COLUMNS}
      keyOf={({ id, server }) => `${id} ${server}`}
    />
  ));
}

function useStorage(show: (storage: Storage) => JSX.Element): JSX.Element {
  const [{ data, trouble }] = useFeed<Storage>('api/storage', STORAGE_POLL_MS);
  if (trouble) return <Note health="unknown">{trouble}</Note>;
  return data ? show(data) : <p class="empty">Loading…</p>;
}
