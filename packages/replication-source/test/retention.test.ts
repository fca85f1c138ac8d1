import { CoordError } from '@walship/coord';
import { expect, test, vi } from 'vitest';
import { Rig, rows } from './rig.js';

test('no log is deleted while its queue passes from one dying server to the next', async () => {
  await using rig = await Rig.start();
  const cleaner = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  const nonstop = setInterval(() => cleaner.source.logsArchived(), 0);
  const written = rows('r', 6);
  try {
    let server = await rig.addServer();
    for (const row of written) {
      await server.put(row);
      await server.rollAndArchive();
      const dead = server;
      server = await rig.addServer();
      await dead.kill();
      await rig.retire(dead, cleaner);
    }
  } finally {
    clearInterval(nonstop);
  }
  expect(await rig.archived()).toBe(12);
  await rig.admin.enablePeer('1');
  await rig.admin.waitForReplication('1');
  expect(rig.a.distinct).toEqual(written);
  await expect.poll(async () => [await rig.archived(), rig.retired.size]).toEqual([0, 0]);
});

test('a queue that changes hands while the cleaner reads the queues is not missed', async () => {
  await using rig = await Rig.start();
  const [cleaner, dead] = [await rig.addServer(), await rig.addServer()];
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  await dead.put('x');
  // The cleaner sees its own queues before the takeover, and the dead server's after it.
  const children = cleaner.session.children.bind(cleaner.session);
  let isSprung = false;
  vi.spyOn(cleaner.session, 'children').mockImplementation(async (path, watcher) => {
    if (path === `/replication/rs/${dead.name}` && !isSprung) {
      isSprung = true;
      await dead.kill();
      await expect.poll(() => rig.children('/replication/rs')).toEqual([cleaner.name]);
    }
    return children(path, watcher);
  });
  await dead.log.roll();
  dead.firstFile = 2;
  await rig.logs.archive(dead.name, 1);
  const passes = vi.spyOn(rig.deadLogs, 'retired');
  await expect
    .poll(() => {
      cleaner.source.logsArchived();
      return passes.mock.calls.length;
    })
    .toBeGreaterThan(2);
  expect([isSprung, await rig.archived()]).toEqual([true, 1]);
});

test('offsets pass records that are filtered out, and their logs are deleted', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', tableCfs: { t: [] } });
  for (let roll = 0; roll < 50; roll++) {
    await Promise.all([server.put('x', { scoped: [] }), server.put('unlisted/x')]);
    await server.rollAndArchive();
  }
  await server.put('x', { scoped: [] });
  await expect.poll(() => rig.offsets(server)).toEqual([server.log.end]);
  await expect.poll(() => rig.archived()).toBe(0);
  expect(rig.a.calls).toBe(0);
});

test('without a peer, archived logs are deleted at once', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  await server.put('x');
  await server.rollAndArchive();
  await expect.poll(() => rig.archived()).toBe(0);
});

test('nothing is deleted while the queues cannot be read, status says so, and cleaning resumes by itself', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  const removals = vi.spyOn(rig.logs, 'removeArchived');
  const fault = vi.spyOn(server.session, 'sync').mockRejectedValue(new CoordError('UNREACHABLE', 'No coordinator.'));
  await server.rollAndArchive();
  await expect
    .poll(async () => (await server.rpc.call('queueStatus', {})).error)
    .toContain('Cannot delete old logs: No coordinator.');
  expect(removals).not.toHaveBeenCalled();
  fault.mockRestore();
  await expect.poll(() => rig.archived()).toBe(0);
  await expect.poll(async () => (await rig.admin.replicationStatus()).servers[0].error).toBeNull();
});

test("when the cleaning server's session ends, the next server cleans", async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  await first.log.roll();
  first.firstFile = 2;
  await first.kill();
  await rig.logs.archive(first.name, 1);
  await rig.addServer();
  await expect.poll(() => rig.archived()).toBe(0);
});

test('a backlog of any number of logs is a bounded queue, which moves in one small request', async () => {
  await using rig = await Rig.start();
  const dead = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  const written = rows('r', 150);
  for (const row of written) await Promise.all([dead.put(row), dead.log.roll()]);
  const entries = await rig.offsets(dead);
  expect([entries.length, entries[0].file, entries.at(-1)?.file]).toEqual([128, 1, 151]);
  await dead.kill();

  let multis!: { mock: { calls: unknown[][] } };
  const heir = await rig.addServer({
    prepare: ({ session }) => {
      multis = vi.spyOn(session, 'multi');
    },
  });
  await rig.retire(dead, heir);
  expect((await rig.status()).queues.map(({ logs }) => logs).sort()).toEqual([1, 151]);
  await rig.admin.enablePeer('1');
  await rig.admin.waitForReplication('1');
  expect(rig.a.sorted).toEqual(written.toSorted());
  expect(Math.max(...multis.mock.calls.map((call) => JSON.stringify(call).length))).toBeLessThan(100_000);
  await expect.poll(() => rig.archived()).toBe(0);
});

test('a queue holds its logs when its offset lies among those that have no entry', async () => {
  await using rig = await Rig.start({ batchesInFlightMax: 1 });
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  for (const row of rows('r', 140)) {
    await server.put(row);
    await server.log.roll();
  }
  await server.rollAndArchive();
  rig.a.before = () => (rig.a.rows.length < 135 ? undefined : Promise.reject(new Error('full')));
  await rig.admin.enablePeer('1');
  await expect.poll(async () => (await rig.offsets(server)).map(({ file }) => file)).toEqual([135, 142]);
  await expect.poll(() => rig.archived()).toBe(7);
});

test('a large archive is not listed again for each file that joins it', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  const backlog = Array.from({ length: 50_000 }, (_, index) => ({ owner: server.name, file: index + 1 }));
  const listings = vi.spyOn(rig.logs, 'listArchived').mockResolvedValue(backlog);
  rig.logs.archivedBytes = async () => 1;
  for (let roll = 0; roll < 30; roll++) await server.rollAndArchive();
  expect(listings.mock.calls.length).toBeGreaterThan(0);
  expect(listings.mock.calls.length).toBeLessThan(10);
});
