import type { Overview, PeerHistory } from '@walship/console';
import { inboundViews, peerView } from '@walship/console-api';
import { History, judgePeer, type PeerReport, type ReplicationReport } from '@walship/monitoring';
import { NO_WATERMARK, type QueueStatus, type ServerReplicationStatus } from '@walship/wire-protocol';
import { expect, test } from 'vitest';
import { startCluster } from '../src/index.js';

const NOW = 1_000_000_000;

function peerWith(queue: Partial<QueueStatus>, more: Partial<PeerReport> = {}) {
  const base = { name: '1', server: 'a', kind: 'normal', lagMs: 0, error: null, lastShippedAtMs: null };
  const full = { ...base, ...queue };
  const { lagMs, error } = full;
  return { state: 'ENABLED', health: 'moving', lagMs, error, queues: [full], copies: [], ...more } as PeerReport;
}

test.each([
  ['idle', peerWith({ lastShippedAtMs: NOW - 6000 }), []],
  ['moving', peerWith({ lastShippedAtMs: NOW - 1000 }), []],
  ['moving', peerWith({ lagMs: 900_000, lastShippedAtMs: NOW - 1000 }), []],
  ['moving', peerWith({ lagMs: 5, lastShippedAtMs: NOW - 900_000 }), []],
  ['moving', peerWith({ lagMs: 900_000 }, { sink: 'gathers' }), []],
  ['stalled', peerWith({ lagMs: 61_000 }), []],
  ['stalled', peerWith({ error: 'down' }), []],
  ['stalled', peerWith({ kind: 'unclaimed', lagMs: 1 }), []],
  ['stalled', peerWith({ error: 'down' }), ['b']],
  ['unknown', peerWith({}), ['b']],
  ['unknown', peerWith({ error: 'silent' }), ['a']],
  ['paused', peerWith({ lagMs: 900_000 }, { state: 'DISABLED' }), ['a']],
])('case %# is judged %s', (health, peer, silent) => {
  const servers = silent.map((name): ServerReplicationStatus => ({ name, sink: null, error: 'silent' }));
  const reason = ['stalled', 'unknown'].includes(health) ? expect.any(String) : null;
  expect(judgePeer(peer, servers, NOW)).toEqual({ health, reason });
});

test('a path is judged by its watermark, and failing that by its last edit on any server', () => {
  const inbound = Object.entries({ current: NOW, behind: 1, busy: NO_WATERMARK, quiet: NO_WATERMARK });
  const sinkWith = (times: object) => ({ arrivals: Object.entries(times).map(([id, atMs]) => ({ path: [id], atMs })) });
  const report = {
    atMs: NOW,
    peers: [],
    horizon: { inbound: inbound.map(([id, throughMs]) => ({ path: [id], throughMs })) },
    servers: [{ sink: sinkWith({ busy: 5, quiet: 7 }) }, { sink: null }, { sink: sinkWith({ busy: NOW }) }],
  } as unknown as ReplicationReport;
  expect(inboundViews(report).map(({ health, lastEditAtMs }) => [health, lastEditAtMs])).toEqual([
    ['idle', null],
    ['unknown', null],
    ['moving', NOW],
    ['unknown', 7],
  ]);
});

test('held logs that could not be measured are not shown as none', () => {
  expect(peerView(peerWith({}, { heldBytes: 0, isHeldUnknown: true }), undefined).heldBytes).toBeNull();
});

const shipped = (rows: number, more?: Partial<PeerReport>) =>
  peerWith({ rowsShipped: rows, bytesShipped: 10 * rows, lastShippedAtMs: rows > 0 ? 1 : null }, more);

test('history is bounded, and keeps a spike as it grows coarser', () => {
  const history = new History();
  for (let tick = 1; tick <= 3000; tick++) {
    history.add(shipped(600 * tick, tick === 2000 ? { lagMs: 777, health: 'stalled' } : {}), tick * 60_000);
  }
  const points = history.points('24h');
  expect(points.length).toBeLessThanOrEqual(151);
  expect(points.filter(({ lagMs }) => lagMs > 0)).toMatchObject([{ lagMs: 777, health: 'stalled' }]);
  expect(new Set(points.map(({ rowsPerSecond }) => rowsPerSecond))).toEqual(new Set([10]));
});

test('a silent server, a new queue and a failed reading make no false throughput', () => {
  const history = new History();
  for (const [tick, rows] of [1000, 1050, 0, 1100, 25].entries()) history.add(shipped(rows), tick * 5000);
  history.interrupt();
  history.add(shipped(9000), 50_000);
  expect(history.throughput).toBeNull();
  expect(history.points('5m').map(({ rowsPerSecond }) => rowsPerSecond)).toEqual([10, 0, 10, 5]);
});

test('the JSON follows a peer, forgets a removed one and refuses bad requests', async () => {
  await using cluster = await startCluster({ sinks: { none: { write: async () => {} } } });
  const db = await cluster.connect();
  const ask = (path: string, method = 'GET') => fetch(`${cluster.servers[0].httpUrl}/${path}`, { method });
  const peers = async () => ((await (await ask('api/overview')).json()) as Overview).peers;
  const histories = async () => (await (await ask('api/history')).json()) as PeerHistory[];
  await db.admin.createTable('t', { f: { replicationScope: 1 } });
  await db.admin.addPeer('1', { sink: 'none', copyData: false });
  await peers();
  await db.table('t').batch(['a', 'b', 'c'].map((row) => ({ row, put: { 'f:x': '1', 'f:y': '2' } })));
  await db.admin.waitForReplication('1');
  await ask('api/pause?peer=1', 'POST');
  expect(await peers()).toMatchObject([{ health: 'paused', kind: 'sink', queues: [{ rowsShipped: 3 }] }]);
  expect((await histories())[0].points).not.toEqual([]);

  await db.admin.removePeer('1');
  expect([await peers(), await histories()]).toEqual([[], []]);
  const refused = [ask('api/pause?peer=1', 'POST'), ask('api/pause', 'POST'), ask('api/history?span=constructor')];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 400, 400]);
  expect((await ask('')).headers.get('content-security-policy')).toContain("default-src 'none'");
});
