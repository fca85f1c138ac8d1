import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BlockBuilder, CellType, NO_BYTES } from '@walship/cells';
import { FaultyDisk } from '@walship/testkit';
import { expect, test, vi } from 'vitest';
import type { RegionRecord } from '../src/state/records.js';
import { contentOf, numberedRows, Rig } from './rig.js';

function putBlock(row: string, value: string) {
  const builder = new BlockBuilder();
  builder.beginEdit(row);
  builder.addCell(CellType.put, 'f', 'q', value);
  builder.endEdit();
  return builder.finish();
}

async function onlyRegion(rig: Rig) {
  const [incarnation] = await rig.children('/regions');
  const [id] = await rig.children(`/regions/${incarnation}`);
  return { id, ...(await rig.node<RegionRecord>(`/regions/${incarnation}/${id}`))! };
}

test("a dead master's regions reopen elsewhere with flushed and unflushed edits, and its log is archived", async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} }, { splits: ['row00100', 'row00200'] });
  const table = db.table('t');
  await table.batch(numberedRows(300, 'old').puts);
  await db.admin.flush('t');
  await db.admin.rollLog();
  await table.batch(numberedRows(150, 'new').puts);
  await first.crash();
  const second = await rig.addServer();

  expect(await contentOf(table)).toEqual({ ...numberedRows(300, 'old').content, ...numberedRows(150, 'new').content });
  await expect.poll(() => second.server.deadLogs.retired()).toEqual([first.name]);
  expect(readdirSync(join(rig.dataDir, 'WALs'))).toEqual([second.name]);
  await second.server.deadLogs.forget(first.name);
  expect(await rig.children('/logs')).toEqual([second.name]);
  expect(rig.errors).toEqual([]);
});

test('a second death before the first recovery is flushed replays both logs', async () => {
  await using rig = await Rig.start();
  const disk = new FaultyDisk();
  const first = await rig.addServer({ disk });
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  await first.crash();
  const flush = disk.hold(({ name, path }) => name === 'open' && path.includes('/data/'));
  const second = await rig.addServer({ disk });
  await flush.reached;
  await db.table('t').put('b', { 'f:q': '2' });
  expect((await onlyRegion(rig)).replay.map(({ server }) => server)).toEqual([first.name]);
  const crashed = second.crash();
  await rig.addServer({ disk });
  expect(await contentOf(db.table('t'))).toEqual({ a: '1', b: '2' });
  flush.release();
  await crashed;
});

test('a clean stop leaves nothing to replay', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  await first.stop();
  expect(await onlyRegion(rig)).toMatchObject({ server: null, replay: [], predecessors: [{ server: first.name }] });
  await rig.addServer();
  expect(await contentOf(db.table('t'))).toEqual({ a: '1' });
});

test('a server cut off from the coordinator acknowledges and reads nothing, and its late write is void', async () => {
  await using rig = await Rig.start();
  const disk = new FaultyDisk();
  const zombie = await rig.addServer({ disk, sessionTimeoutMs: 1500 });
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': 'acknowledged' });
  const { id: region } = await onlyRegion(rig);

  // One write stops in its sync, and a second waits behind it, unwritten.
  const sync = disk.hold('datasync');
  const outcomes = [zombie.rpc.call('write', { region }, putBlock('a', 'in the seal'))];
  await sync.reached;
  outcomes.push(zombie.rpc.call('write', { region }, putBlock('b', 'past the seal')));
  const settled = Promise.allSettled(outcomes);
  zombie.link.silence();
  const successor = await rig.addServer({ disk });
  await expect.poll(async () => (await onlyRegion(rig)).server).toBe(successor.name);

  const { end } = zombie.server.log;
  sync.release();
  await expect.poll(() => zombie.server.log.pendingBytes).toBe(0);
  expect(zombie.server.log.end).not.toEqual(end);
  const scan = zombie.rpc.call('scan', { region, start: NO_BYTES, stop: NO_BYTES });
  await expect(scan).rejects.toMatchObject({ code: 'NOT_SERVING' });
  zombie.link.heal();
  expect(await settled).toMatchObject([{ reason: { kind: 'unknown' } }, { reason: { kind: 'unknown' } }]);
  expect(zombie.fatal).toMatchObject([{ code: 'SESSION_EXPIRED' }]);
  expect(await successor.server.deadLogs.seal(zombie.name)).not.toEqual(zombie.server.log.end);
  expect(await contentOf(db.table('t'))).toEqual({ a: 'in the seal' });
});

test("a replaced owner's flush changes nothing, and its file is swept away", async () => {
  await using rig = await Rig.start();
  const zombie = await rig.addServer({ sessionTimeoutMs: 1500 });
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  const { id: region } = await onlyRegion(rig);
  zombie.link.silence();
  const flush = zombie.rpc.call('flush', { region }).catch((error) => error);
  const successor = await rig.addServer();
  await expect.poll(() => onlyRegion(rig)).toMatchObject({ server: successor.name, replay: [] });
  const { files } = await onlyRegion(rig);
  zombie.link.heal();
  expect(await flush).toMatchObject({ code: 'NOT_SERVING' });
  expect((await onlyRegion(rig)).files).toEqual(files);

  await successor.stop();
  await rig.addServer();
  const [folder] = readdirSync(join(rig.dataDir, 'data'));
  await expect.poll(() => readdirSync(join(rig.dataDir, 'data', folder))).toEqual(files);
});

test('a server whose link to the coordinator comes back in time carries on', async () => {
  await using rig = await Rig.start();
  const only = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  only.link.cut();
  const flushed = db.admin.flush('t');
  await db.table('t').put('b', { 'f:q': '2' });
  only.link.heal();
  await flushed;
  expect(await contentOf(db.table('t'))).toEqual({ a: '1', b: '2' });
  expect(only.fatal).toEqual([]);
});

test('a damaged log keeps its regions closed and is named, and they open once it is restored', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  for (const value of ['second', 'third', 'needle']) await db.table('t').put(value, { 'f:q': value });
  await rig.progressRecorded(first);
  await first.crash();
  const [name] = readdirSync(join(rig.dataDir, 'WALs', first.name));
  const whole = readFileSync(join(rig.dataDir, 'WALs', first.name, name));
  const damaged = whole.subarray(0, whole.indexOf('needle'));
  writeFileSync(join(rig.dataDir, 'WALs', first.name, name), damaged);

  const second = await rig.addServer();
  const problems = async () => (await second.rpc.call('serverStatus', {})).problems;
  await expect.poll(problems).toEqual([expect.stringContaining(name)]);
  await expect(db.table('t').get('third', { timeoutMs: 300 })).rejects.toThrow(name);
  // Copying a file back empties it first, and a try to seal it lands just then.
  const path = join(rig.dataDir, 'WALs', `${first.name}-splitting`, name);
  const { logs } = second.server;
  const seal = logs.seal.bind(logs);
  vi.spyOn(logs, 'seal').mockImplementationOnce((...call) => {
    writeFileSync(path, '');
    return seal(...call).finally(() => writeFileSync(path, whole));
  });
  expect(Object.keys(await contentOf(db.table('t')))).toEqual(['needle', 'second', 'third']);
  await expect.poll(problems).toEqual([]);
});

test('a quiet region does not keep old log files alive', async () => {
  await using rig = await Rig.start();
  const { name } = await rig.addServer({ settings: { liveLogsMax: 3 } });
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  await db.admin.rollLog();
  await db.admin.rollLog();
  expect(readdirSync(join(rig.dataDir, 'oldWALs'))).toEqual([]);
  await db.admin.rollLog();
  await expect.poll(() => readdirSync(join(rig.dataDir, 'oldWALs')).length).toBe(3);
  expect(await rig.node(`/logs/${name}`)).toMatchObject({ firstFile: 4 });
});

test('a stopping master hands each region over as it goes, before it has left', async () => {
  await using rig = await Rig.start();
  const master = await rig.addServer();
  const other = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} }, { splits: ['b', 'c', 'd'] });
  await db.table('t').batch([...'abcd'].map((row) => ({ row, put: { 'f:q': row } })));
  await master.server.stopServing();
  expect(await contentOf(db.table('t'))).toEqual({ a: 'a', b: 'b', c: 'c', d: 'd' });
  expect(other.server.regions()).toHaveLength(4);
});

test('a server whose region can no longer commit stops, rather than fill its memory', async () => {
  await using rig = await Rig.start();
  const only = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  const [{ id, incarnation }] = only.server.regions();
  const path = `/regions/${incarnation}/${id}`;
  await rig.session.set(path, (await rig.session.get(path))!.data);
  await expect(only.rpc.call('flush', { region: id })).rejects.toThrow();
  await expect.poll(() => only.fatal).toMatchObject([{ code: 'BAD_VERSION' }]);
});

test('flushes that keep failing, and so will hold writes up, are named in status until one succeeds', async () => {
  await using rig = await Rig.start();
  const disk = new FaultyDisk();
  await rig.addServer({ disk });
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  const problems = async () => (await db.admin.status()).servers[0].problems;
  disk.failNext(({ name, path }) => name === 'open' && path.startsWith(join(rig.dataDir, 'data')), 'disk-full');
  await expect(db.admin.flush('t')).rejects.toThrow('ENOSPC');
  expect(await problems()).toEqual([expect.stringMatching(/of table t cannot be flushed.*ENOSPC/)]);
  disk.heal();
  await expect.poll(problems).toEqual([]);
});
