import { admitsFamily, changedPeer, newPeer, owedFamilies, withFamilies } from '@walship/peers';
import type { EditRecord, Peer, PeerChange, PeerOptions } from '@walship/wire-protocol';
import { describe, expect, test } from 'vitest';
import { gate, Rig, recordOf } from './rig.js';

const peerWith = (options: PeerOptions, ...changes: PeerChange[]) =>
  changes.reduce(changedPeer, newPeer('1', 'identity', { sink: 'a', ...options }));
const tableCfs = (action: 'set' | 'append' | 'remove', tables: Record<string, string[]>): PeerChange => ({
  type: 'tableCfs',
  action,
  tables,
});

describe('scope', () => {
  const owedPart = (peer: Peer, record: EditRecord) => withFamilies(record, owedFamilies(peer, record));
  const columns = ['t/f', 't/g', 'ns:t/f', 'constructor/f', 'hbase:acl/f'];
  test.each<[PeerOptions, string]>([
    [{}, 't/f t/g ns:t/f constructor/f'],
    [{ tableCfs: {} }, ''],
    [{ replicateAll: false }, ''],
    [{ tableCfs: { 'default:t': [] } }, 't/f t/g'],
    [{ tableCfs: { t: ['g'] }, namespaces: ['ns'] }, 't/g ns:t/f'],
    [{ namespaces: ['default'] }, 't/f t/g constructor/f'],
    [{ excludeTableCfs: { t: ['f'] } }, 't/g ns:t/f constructor/f'],
    [{ excludeTableCfs: { t: [] }, excludeNamespaces: ['ns'] }, 'constructor/f'],
  ])('%j admits "%s"', (options, admitted) => {
    const admits = (column: string) => admitsFamily(peerWith(options), ...(column.split('/') as [string, string]));
    expect(columns.filter(admits).join(' ')).toBe(admitted);
  });

  test('a record that passes whole is not copied, and one that passes in part keeps only those cells', () => {
    const record = recordOf(['x'], { families: ['f', 'g'] });
    expect(owedPart(peerWith({}), record)).toBe(record);
    expect(owedPart(peerWith({}), { ...record, scoped: ['f'] })?.block).toEqual(recordOf(['x']).block);
    expect(owedPart(peerWith({ tableCfs: { t: ['g'] } }), { ...record, scoped: ['f'] })).toBeUndefined();
  });

  test('a record is not owed to a cluster that it has passed through', () => {
    const peer = { ...peerWith({}), clusterId: 'b' };
    expect(owedPart(peer, recordOf(['x'], { path: ['a', 'b', 'c'] }))).toBeUndefined();
    expect(owedPart(peer, recordOf(['x'], { path: ['a', 'c'] }))).toBeDefined();
  });
});

describe('changes', () => {
  const listed = { tableCfs: { all: [], some: ['f', 'g'] } };
  test.each<[PeerOptions, PeerChange, PeerOptions]>([
    [{}, tableCfs('set', { t: [] }), { replicateAll: false, tableCfs: { t: [] } }],
    [listed, tableCfs('append', { all: ['f'], some: ['h', 'f'] }), { tableCfs: { all: [], some: ['f', 'g', 'h'] } }],
    [listed, tableCfs('append', { some: [] }), { tableCfs: { all: [], some: [] } }],
    [listed, tableCfs('remove', { all: [], some: ['f', 'absent'] }), { tableCfs: { some: ['g'] } }],
    [listed, tableCfs('remove', { all: [], some: ['f', 'g'] }), { replicateAll: false, tableCfs: {} }],
    [listed, { type: 'everyTable' }, { replicateAll: true, tableCfs: {} }],
    [{ namespaces: ['b'] }, { type: 'namespaces', action: 'append', names: ['b', 'a'] }, { namespaces: ['a', 'b'] }],
    [{}, { type: 'excludeNamespaces', action: 'remove', names: ['absent'] }, { replicateAll: true }],
    [{ config: { a: '1', b: '1' } }, { type: 'config', config: { b: '2' } }, { config: { a: '1', b: '2' }, data: {} }],
  ])('%j with %j', (options, change, result) => {
    const peer = peerWith(options, change);
    expect(peer).toEqual({ ...peer, ...result });
  });

  test.each<[PeerOptions, PeerChange, string]>([
    [{}, tableCfs('remove', { t: [] }), "not in the peer's list"],
    [listed, tableCfs('remove', { all: ['f'] }), 'lists all of table all'],
    [listed, tableCfs('remove', { some: [] }), 'Name those to remove'],
    [listed, { type: 'replicateAll', value: true }, 'Empty those lists first'],
    [listed, { type: 'excludeTableCfs', action: 'set', tables: { t: [] } }, 'can exclude some'],
    [{ excludeNamespaces: ['ns'] }, tableCfs('set', { t: [] }), 'can exclude some'],
    [{ namespaces: ['ns'] }, tableCfs('append', { 'ns:t': [] }), 'beside its namespace'],
    [{}, tableCfs('set', { 'a b': [] }), 'Illegal table name'],
    [{}, tableCfs('set', { t: 'f' as never }), 'Give a list of names'],
    [{}, { type: 'bandwidth', value: -1 }, 'bandwidth'],
    [{}, { type: 'config', config: { 'replication.source.ratio': '2' } }, 'replication.source.ratio'],
    [{}, { type: 'config', data: { big: 'x'.repeat(300_000) } }, 'may take'],
    [{}, { type: 'clusterKey' } as never, 'Unknown peer change'],
  ])('%j refuses change %#', (options, change, message) => {
    expect(() => peerWith(options, change)).toThrow(message);
  });

  test.each<[object, string]>([
    [{}, 'either a cluster key or a sink'],
    [{ clusterKey: '127.0.0.1:1:/a', sink: 'a' }, 'not both'],
    [{ clusterKey: 'nonsense' }, 'Bad cluster key'],
    [{ sink: 'a', tablecfs: {} }, "Unknown peer option 'tablecfs'"],
    [{ sink: 'a', state: 'disabled' }, 'ENABLED or DISABLED'],
  ])('a new peer with %j is refused', (options, message) => {
    expect(() => newPeer('1', 'identity', options)).toThrow(message);
  });
});

test.each([false, true])(
  'a new peer gets what follows its adding, and nothing earlier (rolled: %s)',
  async (isRolled) => {
    await using rig = await Rig.start();
    const first = await rig.addServer();
    await first.put('x');
    if (isRolled) await first.log.roll();
    await rig.admin.addPeer('1', { sink: 'a' });
    await first.put('y');
    await rig.admin.disablePeer('1');
    await first.log.roll();
    await (await rig.addServer()).put('z');
    await rig.admin.enablePeer('1');
    await rig.admin.waitForReplication('1');
    expect(rig.a.distinct).toEqual(['t/y', 't/z']);
  },
);

test('a peer that is added in the middle of a roll gets every write that follows', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  const [entered, proceed] = [gate(), gate()];
  const enterLog = server.source.enterLog.bind(server.source);
  server.source.enterLog = (file) =>
    enterLog(file)
      .then(entered.open)
      .then(() => proceed.opened);
  void server.log.roll();
  await entered.opened;
  const written = rig.admin.addPeer('1', { sink: 'a' }).then(() => server.put('y'));
  await expect.poll(() => rig.offsets(server)).toEqual([{ file: 2, offset: 0 }]);
  await rig.admin.replicationStatus();
  proceed.open();
  await written;
  await rig.admin.waitForReplication('1');
  expect(rig.a.rows).toEqual(['t/y']);
});

test('a change is in effect on every server when its call returns', async () => {
  await using rig = await Rig.start();
  const servers = [await rig.addServer(), await rig.addServer(), await rig.addServer()];
  await rig.admin.addPeer('1', { sink: 'a' });
  for (const table of ['u', 'w', 'x']) {
    await rig.admin.setPeerTableCfs('1', { [table]: [] });
    await Promise.all(servers.map((server) => server.put(['u', 'w', 'x'].map((each) => `${each}/${table}`))));
    await rig.admin.waitForReplication('1');
  }
  expect([rig.a.distinct, rig.a.rows.length]).toEqual([['u/u', 'w/w', 'x/x'], 9]);
});

test('commands name what is wrong, and enabling or disabling twice is harmless', async () => {
  await using rig = await Rig.start();
  await rig.addServer();
  const { admin } = rig;
  await admin.addPeer('1', { sink: 'a', data: { colour: 'red' } });
  await admin.enablePeer('1');
  await Promise.all([admin.disablePeer('1'), admin.disablePeer('1')]);
  expect(await admin.listPeers()).toMatchObject([{ id: '1', sink: 'a', state: 'DISABLED', data: { colour: 'red' } }]);
  await expect(admin.addPeer('1', { sink: 'b' })).rejects.toMatchObject({ code: 'PEER_EXISTS' });
  await expect(admin.addPeer('2', { sink: 'toString' })).rejects.toThrow("There is no sink 'toString'");
  await expect(admin.addPeer('2', { clusterKey: rig.key.replace('127.0.0.1', 'localhost') })).rejects.toThrow(
    'this very cluster',
  );
  for (const command of ['enablePeer', 'removePeer', 'waitForReplication'] as const) {
    await expect(admin[command]('2')).rejects.toMatchObject({ code: 'PEER_NOT_FOUND' });
  }
});

test('with replication off, commands fail, nothing ships, and the logs are still queued', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  await first.stop();
  const off = await rig.addServer({ settings: { enabled: false } });
  await off.put('x');
  await off.rollAndArchive();
  await expect(rig.admin.disablePeer('1')).rejects.toMatchObject({ code: 'REPLICATION_OFF' });
  expect([(await rig.status()).error, rig.a.calls]).toEqual([expect.stringContaining('hbase.replication'), 0]);
  await off.stop();
  await rig.addServer();
  await rig.admin.waitForReplication('1');
  expect(rig.a.rows).toEqual(['t/x']);
});
