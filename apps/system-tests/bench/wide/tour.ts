import assert from 'node:assert/strict';
import type { Database } from '@walship/client';
import { TABLE } from '../fill.js';
import { Data } from './data.js';
import { inParallel, type Rig } from './rig.js';
import type { Shape } from './shapes.js';
import { SINKS, type Targets } from './sinks.js';
import { TOOLS } from './tools.js';

const GETS_MAX = 50_000;
const GET_CALLERS = 64;

export const INTERFACES = ['client', 'replication', 'verify', 'copy', ...SINKS, ...Object.keys(TOOLS)];

/** Writes a shape through the client with every peer disabled, and then takes it through one interface at a time. */
export async function tour(rig: Rig, shape: Shape, asked: readonly string[], targets: Targets): Promise<void> {
  const data = new Data(
    shape.rounds ? { ...shape, rounds: rig.scaled(shape.rounds) } : { ...shape, rows: rig.scaled(shape.rows) },
  );
  const via = asked.filter((name) => shape.via?.includes(name) ?? true);
  const sinks = await targets.sinks(rig, via);
  const [source, peer] = await Promise.all([rig.site('source', { args: sinks.args }), rig.site('peer')]);
  const { admin } = source;
  const table = source.table(TABLE);
  const changes = data.amount(data.puts + data.deletes);
  const drain = async (id: string): Promise<void> => {
    await admin.enablePeer(id);
    await admin.waitForReplication(id);
  };

  await Promise.all([source, peer].map((db) => data.create(db, TABLE, 1)));
  await admin.addPeer('peer', { clusterKey: peer.cluster.key, state: 'DISABLED' });
  for (const { name } of sinks.all) await admin.addPeer(name, { sink: name, state: 'DISABLED' });
  await rig.step('write', data.amount(data.puts), () => data.write(table));
  if (data.deletes > 0) await rig.step('delete', data.amount(data.deletes), () => data.delete(table));
  if (asked.includes('client')) await read(rig, data, source);
  await data.check(table);

  if (via.includes('replication') || via.includes('verify')) {
    await rig.step('replicate', changes, () => drain('peer'));
    await data.check(peer.table(TABLE));
  }
  if (via.includes('verify')) {
    await rig.step('verify', changes, async () => assert((await admin.verifyReplication('peer')).isEqual));
  }
  await admin.removePeer('peer');
  if (via.includes('copy')) {
    await peer.admin.truncateTable(TABLE, { keepSplits: true });
    await admin.addPeer('copy', { clusterKey: peer.cluster.key, state: 'DISABLED' });
    await rig.step('copy', changes, () => drain('copy'));
    await data.check(peer.table(TABLE));
    await admin.removePeer('copy');
  }

  for (const { name, check } of sinks.all) {
    await rig.step(`${name} sink`, changes, () => drain(name));
    await admin.removePeer(name);
    await check(data, source);
  }
  for (const name of via) await TOOLS[name]?.(rig, data, source);
}

async function read(rig: Rig, data: Data, db: Database): Promise<void> {
  const table = db.table(TABLE);
  const { live, shape } = data;
  const gets = Math.min(data.puts, GETS_MAX);
  const round = async (from: string): Promise<void> => {
    await rig.step(`get${from}`, data.amount(gets), () =>
      inParallel(gets, GET_CALLERS, async (index) => {
        const row = (index * 7919) % shape.rows;
        const found = await table.get(data.keyOf(row));
        if (row % shape.keepsOneIn === 0) data.checkRow(row, found);
        else assert.equal(found, undefined);
      }),
    );
    // Deleted rows count, as what a scan has to pass.
    await rig.step(`scan${from}`, data.amount(shape.rows), async () => {
      let rows = 0;
      for await (const page of table.scan().pages()) rows += page.length;
      assert.equal(rows, live.length);
    });
  };
  await round('');
  await rig.step('flush', data.amount(data.puts), () => db.admin.flush(TABLE));
  await round(' from files');
}
