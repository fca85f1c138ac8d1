// Many tables, and many peers.
import assert from 'node:assert/strict';
import { TABLE } from '../fill.js';
import { Data } from './data.js';
import { type Amount, inParallel, type Rig } from './rig.js';

const TABLES_AT_ONCE = 16;
const PEERS = 10;

export async function manyTables(rig: Rig): Promise<void> {
  const data = new Data({ rows: 300, valueBytes: 100 });
  const count = rig.scaled(1000);
  const [tables, rows]: Amount[] = [[count, 'tables'], data.amount(count * data.puts)];
  const each = (work: (name: string) => unknown): Promise<void> =>
    inParallel(count, TABLES_AT_ONCE, (index) => work(`t${index}`));
  const [source, peer] = await Promise.all([rig.site('source'), rig.site('peer')]);
  const { admin } = source;
  const drain = async (id: string): Promise<void> => {
    await admin.enablePeer(id);
    await admin.waitForReplication(id);
  };

  await admin.addPeer('peer', { clusterKey: peer.cluster.key, state: 'DISABLED' });
  await rig.step('create', tables, () => each((name) => data.create(source, name, 1)));
  await each((name) => data.create(peer, name, 1));
  await rig.step('write', rows, () => each((name) => data.write(source.table(name))));
  await rig.step('replicate', rows, () => drain('peer'));
  await rig.step('scan and check', rows, () => each((name) => data.check(peer.table(name))));
  await rig.step('flush', tables, () => each((name) => admin.flush(name)));
  await rig.step('verify', rows, async () => {
    const { isEqual, counters } = await admin.verifyReplication('peer');
    assert.deepEqual([isEqual, counters.GOODROWS], [true, rows[0]]);
  });
  await admin.removePeer('peer');
  await rig.step('truncate', tables, () => each((name) => peer.admin.truncateTable(name)));
  await admin.addPeer('copy', { clusterKey: peer.cluster.key, state: 'DISABLED' });
  await rig.step('copy', rows, () => drain('copy'));
  await each((name) => data.check(peer.table(name)));
}

export async function manyPeers(rig: Rig): Promise<void> {
  const data = new Data({ rows: rig.scaled(300_000), valueBytes: 100 });
  const ids = Array.from({ length: PEERS }, (_, index) => `p${index}`);
  const [source, ...peers] = await Promise.all(['source', ...ids].map((name) => rig.site(name)));
  await Promise.all([source, ...peers].map((db) => data.create(db, TABLE, 1)));
  for (const [index, id] of ids.entries()) await source.admin.addPeer(id, { clusterKey: peers[index].cluster.key });
  await rig.step(`write, until ${PEERS} peers have it`, data.amount(data.puts), async () => {
    await data.write(source.table(TABLE));
    await Promise.all(ids.map((id) => source.admin.waitForReplication(id)));
  });
  for (const peer of peers) await data.check(peer.table(TABLE));
}
