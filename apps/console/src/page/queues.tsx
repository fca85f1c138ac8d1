import type { JSX } from 'preact';
import type { PeerView, QueueView } from '../api.js';
import { bytesColumn, type Column, Listing } from './listing.js';
import { linkTo } from './route.js';
import { ago, DURATION, written } from './units.js';

type Row = QueueView & { readonly peer: string };

export function QueueTable({ peers, nowMs }: { peers: readonly PeerView[]; nowMs: number }): JSX.Element {
  const rows = peers.flatMap(({ id, queues }) => queues.map((queue) => ({ ...queue, peer: id })));
  const columns: Column<Row>[] = [
    { title: 'Peer', value: ({ peer }) => peer, show: ({ peer }) => <a href={linkTo('peers', peer)}>{peer}</a> },
    {
      title: 'Server',
      value: ({ server, owner }) => `${server} ${owner}`,
      show: ({ server, owner }) => (
        <>
          {server}
          {owner !== server && <small class="owner">log of {owner}</small>}
        </>
      ),
      style: 'mono',
    },
    { title: 'Kind', value: ({ kind }) => kind, show: ({ kind }) => <span class={`tag ${kind}`}>{kind}</span> },
    { title: 'Lag', value: ({ lagMs }) => lagMs, show: ({ lagMs }) => written(lagMs, DURATION), style: 'number' },
    bytesColumn('Backlog', ({ backlogBytes }) => backlogBytes),
    { title: 'Files', value: ({ logs }) => logs, style: 'number' },
    { title: 'Rows shipped', value: ({ rowsShipped }) => rowsShipped, style: 'number' },
    {
      title: 'Last shipped',
      value: ({ lastShippedAtMs }) => lastShippedAtMs ?? 0,
      show: ({ lastShippedAtMs }) => (lastShippedAtMs ? ago(lastShippedAtMs, nowMs) : 'not yet'),
      style: 'number',
    },
    {
      title: 'Trouble',
      value: ({ error, parked }) => [error, ...parked.map(({ table }) => `parked ${table}`)].join(' '),
      show: ({ error, parked }) => (
        <div class="prose">
          {parked.map(({ table }) => (
            <span key={table} class="tag parked">
              parked {table}
            </span>
          ))}
          {error}
        </div>
      ),
    },
  ];
  return <Listing title="Queues" rows={rows} columns={columns} keyOf={({ server, name }) => `${server}/${name}`} />;
}
