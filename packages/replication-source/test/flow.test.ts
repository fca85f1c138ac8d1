import type { Batch } from '@walship/replication-sink';
import { expect, test, vi } from 'vitest';
import { gate, never, Rig, rows } from './rig.js';

async function shipping(rig: Rig) {
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  return server;
}

async function bufferedBytes(rig: Rig, id = '1') {
  return (await rig.status(id)).queues.reduce((sum, queue) => sum + queue.bufferedBytes, 0);
}

test('the offset covers only an unbroken prefix when a later batch finishes first', async () => {
  await using rig = await Rig.start();
  const server = await shipping(rig);
  const { open, opened } = gate();
  rig.a.before = ({ changes }) => (`${changes[0]?.row}` === 'slow' ? opened : undefined);
  await server.put('first');
  const prefix = server.log.end;
  await expect.poll(() => rig.a.calls).toBe(1);
  await server.put('slow');
  await expect.poll(() => rig.a.calls).toBe(2);
  await server.put('quick');
  await expect.poll(() => rig.a.rows).toEqual(['t/first', 't/quick']);
  await server.source.close();
  open();
  expect(await rig.offsets(server)).toEqual([prefix]);
});

test('a sink that throws is retried, and status gives its reason meanwhile', async () => {
  await using rig = await Rig.start();
  const server = await shipping(rig);
  rig.a.before = () => Promise.reject(new Error('The disk is full.'));
  await server.put(['x', 'y']);
  await expect.poll(async () => (await rig.status()).error).toBe('The disk is full.');
  rig.a.before = undefined;
  await rig.admin.waitForReplication('1');
  expect(rig.a.rows).toEqual(['t/x', 't/y']);
  expect(await rig.status()).toMatchObject({ lagMs: 0, backlogBytes: 0, error: null });
});

test('a hung call shows as an error before it times out', async () => {
  await using rig = await Rig.start({ stallMs: 200 });
  const server = await shipping(rig);
  rig.a.before = never;
  await server.put('x');
  await expect.poll(async () => (await rig.status()).error).toContain("Peer '1' has not answered a batch");
  expect(rig.a.calls).toBe(1);
});

test('a hung call is abandoned, and the sink is told', async () => {
  await using rig = await Rig.start({ shipTimeoutMs: 20 });
  const server = await shipping(rig);
  const batches: Batch[] = [];
  rig.a.before = (batch) => (batches.push(batch) === 1 ? never() : undefined);
  await server.put('x');
  await rig.admin.waitForReplication('1');
  expect([rig.a.rows, batches[0].signal.reason.code]).toEqual([['t/x'], 'TIMEOUT']);
});

test('no memory stays taken after many changes to a slow peer whose log cannot always be read', async () => {
  await using rig = await Rig.start({ bufferBytesMax: 8192, shipTimeoutMs: 100 });
  const server = await shipping(rig);
  const tail = server.log.tail.bind(server.log);
  let reads = 0;
  vi.spyOn(server.log, 'tail').mockImplementation((from) => {
    const reader = tail(from);
    const next = reader.next.bind(reader);
    reader.next = (...call) => (++reads % 7 === 0 ? Promise.reject(new Error('EIO')) : next(...call));
    return reader;
  });
  rig.a.before = never;
  for (let round = 0; round < 30; round++) {
    await server.put(rows(`old${round}`, 40));
    await rig.admin.setPeerSerial('1', round % 2 === 0);
    await rig.admin.disablePeer('1');
    await rig.admin.enablePeer('1');
    if (round % 5 > 0) continue;
    await rig.admin.removePeer('1');
    await rig.admin.addPeer('1', { sink: 'a' });
  }
  rig.a.before = undefined;
  await rig.admin.setPeerBandwidth('1', 2 ** 30);
  await server.put('last');
  await rig.admin.waitForReplication('1');
  expect([rig.a.distinct.length, await bufferedBytes(rig)]).toEqual([4 * 40 + 1, 0]);
});

test.each(['hung', 'disabled'])('a %s peer holds at most its share of memory, and another ships on', async (state) => {
  await using rig = await Rig.start({ bufferBytesMax: 256 * 1024 });
  const server = await shipping(rig);
  await rig.admin.addPeer('2', { sink: 'b' });
  rig.a.before = never;
  if (state === 'disabled') await rig.admin.disablePeer('1');
  await server.put(rows('r', 2600), { value: Buffer.alloc(1024) });
  await rig.admin.waitForReplication('2');
  expect(rig.b.rows).toHaveLength(2600);
  // Its share, and the one batch that takes it past that.
  expect(await bufferedBytes(rig)).toBeLessThanOrEqual(state === 'hung' ? (128 + 32) * 1024 : 0);
  expect(await bufferedBytes(rig)).toBeGreaterThanOrEqual(state === 'hung' ? 64 * 1024 : 0);
});

test('a serial peer has one batch in flight, and gets rows in order', async () => {
  await using rig = await Rig.start({ batchBytesMax: 512 });
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', serial: true });
  let [inFlight, most] = [0, 0];
  rig.a.before = async () => {
    most = Math.max(most, ++inFlight);
    await new Promise(setImmediate);
    inFlight--;
  };
  await server.put(rows('r', 100));
  await rig.admin.waitForReplication('1');
  expect([most, rig.a.rows]).toEqual([1, rows('r', 100)]);
});

test('a bandwidth limit holds batches back, and lifting it lets them go at once', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', bandwidth: 1 });
  await rig.admin.addPeer('2', { sink: 'b' });
  await server.put(rows('r', 20), { value: Buffer.alloc(1024) });
  await rig.admin.waitForReplication('2');
  await expect.poll(() => rig.a.rows.length).toBe(1);
  await rig.admin.setPeerBandwidth('1', 0);
  await rig.admin.waitForReplication('1');
  expect(rig.a.distinct).toHaveLength(20);
});

test('a rejected table waits in order, pins its logs, moves on takeover, and rejoins once it is taken', async () => {
  await using rig = await Rig.start({ batchesInFlightMax: 1 });
  const first = await shipping(rig);
  rig.a.before = (batch) => batch.records.some(({ table }) => table === 'bad') && batch.reject('bad', 'No such table.');
  await first.put(['bad/1', 'x'], { writeTimeMs: Date.now() - 60_000 });
  await first.rollAndArchive();
  await first.put(['bad/2', 'y']);
  await expect.poll(() => rig.a.rows).toEqual(['t/x', 't/y']);
  await expect.poll(async () => (await rig.status()).queues[0].recordsShipped).toBe(2);
  await first.stop();

  const heir = await rig.addServer();
  await rig.retire(first, heir);
  await expect.poll(async () => (await rig.status()).error).toBe('Table bad waits: No such table.');
  expect((await rig.status()).lagMs).toBeGreaterThanOrEqual(60_000);
  expect([rig.a.rows, await rig.archived()]).toEqual([['t/x', 't/y'], 2]);

  const waiting = rig.admin.waitForReplication('1').then(() => rig.a.rows.slice(2, 4));
  await heir.put('z', { scoped: [] });
  rig.a.before = undefined;
  expect(await waiting).toEqual(['bad/1', 'bad/2']);
  await expect.poll(() => rig.archived()).toBe(0);
});

test('a parked backlog of many batches arrives whole', async () => {
  await using rig = await Rig.start({ batchBytesMax: 1000, batchesInFlightMax: 1 });
  const server = await shipping(rig);
  rig.a.before = (batch) => batch.reject('t', 'Not now.');
  await server.put(rows('r', 100));
  await server.put('u/last');
  await expect.poll(() => rig.a.rows).toEqual(['u/last']);
  rig.a.before = undefined;
  await rig.admin.waitForReplication('1');
  expect(rig.a.distinct).toEqual([...rows('r', 100), 'u/last']);
});

test('parked tables that the peer is slow to refuse leave room for the others', async () => {
  await using rig = await Rig.start();
  const server = await shipping(rig);
  const slow = ['p', 'q', 'r', 's', 'u'];
  rig.a.before = (batch) => {
    if (batch.changes.every(({ table }) => table !== 't')) return never();
    for (const table of slow) batch.reject(table, 'Out of reach.');
  };
  await server.put([...slow.map((table) => `${table}/x`), 'first']);
  await expect.poll(() => rig.a.calls).toBeGreaterThan(2);
  await server.put('second');
  await expect.poll(() => rig.a.rows).toEqual(['t/first', 't/second']);
  expect(rig.a.calls).toBe(4);
});

test('a table that is rejected now and then under load loses nothing, and ends unparked', async () => {
  await using rig = await Rig.start({ batchBytesMax: 600 });
  const server = await shipping(rig);
  rig.a.before = async (batch) => {
    const call = rig.a.calls;
    for (let turn = 0; turn < call % 4; turn++) await new Promise(setImmediate);
    if (call % 5 === 0) batch.reject(call % 2 ? 'u' : 'w', 'Not now.');
    if (call % 37 === 0) throw new Error('Down.');
  };
  const written = rows('r', 120).flatMap((row) => [row, row.replace('t/', 'u/'), row.replace('t/', 'w/')]);
  for (let at = 0; at < written.length; at += 9) await server.put(written.slice(at, at + 9));
  await rig.admin.waitForReplication('1');
  expect(rig.a.distinct).toEqual(written.sort());
  await expect.poll(async () => (await rig.status()).queues[0].parked).toEqual([]);
});

test('a parked table that gets ahead of the others is not sent again when it rejoins them', async () => {
  await using rig = await Rig.start();
  const server = await shipping(rig);
  const [reached, held] = [gate(), gate()];
  let isRejecting = true;
  rig.a.before = async (batch) => {
    if (batch.changes[0].table === 't') {
      reached.open();
      await held.opened;
    } else if (isRejecting) batch.reject('u', 'Not now.');
  };
  await server.put('u/a');
  await expect.poll(async () => (await rig.status()).queues[0].parked).toHaveLength(1);
  await server.put('t/b');
  await reached.opened;
  await server.put('u/c');
  isRejecting = false;
  await expect.poll(() => rig.a.sorted).toEqual(['u/a', 'u/c']);
  held.open();
  await expect.poll(async () => (await rig.status()).queues[0].parked).toEqual([]);
  await rig.admin.waitForReplication('1');
  expect(rig.a.sorted).toEqual(['t/b', 'u/a', 'u/c']);
});

test('an idle server writes nothing but its lease to the coordinator', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer({ sessionTimeoutMs: 4000 });
  await rig.admin.addPeer('1', { sink: 'a' });
  await server.put('x');
  await expect.poll(() => rig.offsets(server)).toEqual([server.log.end]);
  const multi = vi.spyOn(server.session, 'multi');
  const reads = vi.spyOn(server.session, 'children');
  await expect.poll(() => multi.mock.calls.length).toBeGreaterThan(2);
  expect(new Set(multi.mock.calls.flat(2).map(({ type }) => type))).toEqual(new Set(['check']));
  expect(reads).not.toHaveBeenCalled();
});
