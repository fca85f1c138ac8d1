// Reads among writes, on a row or a range that has much history.
import assert from 'node:assert/strict';
import type { Table } from '@walship/client';
import { sortedKey } from '../fill.js';
import { inParallel, type Rig } from './rig.js';

const CALLERS = 16;
const VALUE = 'v'.repeat(100);

/** Tables whose peer is disabled, so that a store must keep what a late edit could still change. */
async function tablesOf(rig: Rig, versions: readonly number[]): Promise<[Table, () => Promise<unknown>][]> {
  const [db, other] = await Promise.all([rig.site('source'), rig.site('other')]);
  await other.admin.addPeer('1', { clusterKey: db.cluster.key, state: 'DISABLED' });
  for (const count of versions) await db.admin.createTable(`t${count}`, { f: { versions: count } });
  return versions.map((count) => [db.table(`t${count}`), () => db.admin.flush(`t${count}`)]);
}

export async function hotRow(rig: Rig): Promise<void> {
  const versions = [1, 5, 1000];
  const calls = rig.scaled(20_000);
  for (const [index, [table, flush]] of (await tablesOf(rig, versions)).entries()) {
    const step = (name: string, call: (index: number) => unknown): Promise<void> =>
      rig.step(`VERSIONS ${versions[index]}, ${name}`, [calls, 'calls'], () => inParallel(calls, CALLERS, call));
    await step('increment', () => table.increment('row', 'f:n'));
    await step('put and get', async (call) => {
      await table.put('row', { 'f:a': VALUE }, { timestamp: call });
      assert(((await table.get('row'))?.timestamp('f:a') ?? -1) >= call);
    });
    await flush();
    await step('get', async () => assert.equal((await table.get('row'))?.counter('f:n'), BigInt(calls)));
  }
}

export async function wideRow(rig: Rig): Promise<void> {
  const columns = 10_000;
  const calls = rig.scaled(2000);
  const [[table, flush]] = await tablesOf(rig, [1]);
  const columnOf = (call: number): string => `f:c${(call * 7919) % columns}`;
  const step = (name: string, call: (index: number) => unknown): Promise<void> =>
    rig.step(name, [calls, 'calls'], () => inParallel(calls, CALLERS, call));
  await inParallel(columns, CALLERS, (call) => table.put('grown', { [columnOf(call)]: VALUE }));
  await table.put('whole', Object.fromEntries(Array.from({ length: columns }, (_, call) => [columnOf(call), VALUE])));
  await flush();
  for (const row of ['whole', 'grown']) {
    await step(`${row}, get a column`, async (call) => {
      const column = columnOf(call);
      assert.deepEqual((await table.get(row, { columns: [column] }))?.toObject(), { [column]: VALUE });
    });
    await step(`${row}, exists`, async () => assert(await table.exists(row)));
    await step(`${row}, check and delete`, async (call) => {
      const column = columnOf(call);
      assert.equal(await table.checkAndMutate(row, { column, value: VALUE }, { delete: [column] }), call < columns);
    });
    assert.equal((await table.get(row))?.cells.length ?? 0, Math.max(0, columns - calls));
  }
}

/** Each look for the first row has to pass all that were taken before it. */
export async function queue(rig: Rig): Promise<void> {
  const [rows, rowsAtOnce] = [rig.scaled(100) * 1000, 1000];
  const [[table]] = await tablesOf(rig, [1]);
  await table.batch(Array.from({ length: rows }, (_, row) => ({ row: sortedKey(row), put: { 'f:a': VALUE } })));
  await rig.step('scan the first 1,000 and delete them', [rows, 'rows'], async () => {
    for (let first = 0; first < rows; first += rowsAtOnce) {
      const taken = await table.scan({ limit: rowsAtOnce }).toArray();
      assert.equal(taken[0].keyText, sortedKey(first));
      await table.batch(taken.map(({ key }) => ({ row: key, delete: true })));
    }
  });
  assert.equal(await table.count(), 0);
}
