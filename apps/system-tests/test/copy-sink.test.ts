import type { Batch } from '@walship/replication-sink';
import { expect, test } from 'vitest';
import { Site } from './replication-sites.js';

/** A source whose sink notes the ids of each row's changes, after whatever `before` does. */
async function recorded(servers: number) {
  const seen = new Map<string, string[]>();
  const sink = {
    before: (_: Batch): unknown => undefined,
    batchBytesMax: 2048,
    async write(batch: Batch) {
      await sink.before(batch);
      for (const { row, id } of batch.changes) seen.set(`${row}`, [...(seen.get(`${row}`) ?? []), id]);
    },
  };
  return { seen, sink, a: await Site.start({ servers, sinks: { sink } }) };
}

test('a sink sees each change once and in order, though rows are written before, between and behind its pages', async () => {
  const { seen, sink, a } = await recorded(1);
  await a.load(100, 100);
  let rounds = 0;
  sink.before = async ({ records }) => {
    if (!records[0]?.copied) return;
    rounds++;
    await a.db.table('t').batch(['row0', 'row50', 'row99'].map((row) => ({ row, put: { 'f:q': `${rounds}` } })));
  };
  await a.admin.addPeer('1', { sink: 'sink', state: 'DISABLED' });
  await a.put('row99');
  await a.admin.enablePeer('1');
  await a.admin.waitForReplication('1');
  await a.admin.waitForReplication('1');

  expect([seen.size, rounds > 3]).toEqual([100, true]);
  expect(['row0', 'row50', 'row99'].map((row) => seen.get(row)!.length - rounds)).toEqual([1, 1, 2]);
  for (const ids of seen.values()) expect(ids).toEqual([...new Set(ids)].sort());
});

test("live edits wait for their rows' pages only, and waiting is no error", async () => {
  const { seen, sink, a } = await recorded(2);
  await a.admin.createTable('u', { f: { replicationScope: 1 } });
  await a.load(100, 100);
  let isRefusing = true;
  sink.before = (batch) => {
    const isLastPage = batch.records[0]?.copied && batch.changes.some(({ row }) => `${row}` === 'row99');
    if (isRefusing && isLastPage) batch.reject('t', 'Not yet.');
    if (batch.rejections.size > 0) throw new Error('Not yet.');
  };
  await a.admin.addPeer('1', { sink: 'sink' });
  await expect.poll(async () => (await a.status()).copies[0].rowsRead).toBeGreaterThan(0);
  await a.put('row0');
  await expect.poll(() => seen.get('row0')).toHaveLength(2);
  await a.put('row99');
  await a.put('other', 'u');
  await expect.poll(() => seen.has('other')).toBe(true);
  const parked = async () => (await a.status()).queues.flatMap((queue) => queue.parked);
  await expect.poll(parked).toEqual([{ table: 't', error: null }]);
  expect(seen.has('row99')).toBe(false);

  isRefusing = false;
  await a.admin.waitForReplication('1');
  expect(seen.get('row99')).toEqual([...new Set(seen.get('row99'))].sort());
  expect(seen.get('row99')).toHaveLength(2);
});
