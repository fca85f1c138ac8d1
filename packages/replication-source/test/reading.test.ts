import { readFile, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { logFileName } from '@walship/wal';
import { expect, test } from 'vitest';
import { gate, Rig, rows, type Server } from './rig.js';

async function pausedServer(rig: Rig) {
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a', state: 'DISABLED' });
  return server;
}

async function resume(rig: Rig) {
  await rig.admin.enablePeer('1');
  await rig.admin.waitForReplication('1');
}

function liveFile(rig: Rig, { name }: Server, file: number) {
  return join(rig.root, 'WALs', name, logFileName(name, file));
}

test.each(['live', 'archived'])(
  'empty files first, between and last in a %s log do not block its queue',
  async (place) => {
    await using rig = await Rig.start();
    const dead = await pausedServer(rig);
    for (const row of ['x', 'y']) {
      await dead.log.roll();
      await dead.log.roll();
      await dead.put(row);
    }
    await dead.log.roll();
    await dead.kill();
    const heir = await rig.addServer();
    if (place === 'archived') await rig.retire(dead, heir);
    await resume(rig);
    expect(rig.a.sorted).toEqual(['t/x', 't/y']);
    await expect.poll(() => rig.queues()).toEqual({ [heir.name]: ['1'] });
  },
);

test.each([0, 10])(
  'a partial batch arrives when its server died with %i bytes of the next header written',
  async (bytes) => {
    await using rig = await Rig.start();
    const dead = await pausedServer(rig);
    await dead.put(['x', 'y']);
    await dead.log.roll();
    await dead.kill();
    await truncate(liveFile(rig, dead, 2), bytes);
    await rig.addServer();
    await resume(rig);
    expect(rig.a.rows).toEqual(['t/x', 't/y']);
  },
);

test("a dead server's whole records ship, and its torn last one does not, wherever it is cut", async () => {
  await using rig = await Rig.start();
  const deaths = [await pausedServer(rig)];
  const cuts = [1, 4, 15, 16, 17, 60, -1];
  while (deaths.length < cuts.length) deaths.push(await rig.addServer());
  for (const [index, dead] of deaths.entries()) {
    await dead.put(`whole${index}`);
    const start = dead.log.end.offset;
    await dead.put(`torn${index}`);
    const end = dead.log.end.offset;
    await dead.log.close();
    await truncate(liveFile(rig, dead, 1), cuts[index] + (cuts[index] < 0 ? end : start));
  }
  for (const dead of deaths) await dead.kill();
  await rig.addServer();
  await resume(rig);
  expect(rig.a.distinct).toEqual(cuts.map((_, index) => `t/whole${index}`));
});

test('damage inside a closed file is named in status, nothing after it ships, and a repair heals it', async () => {
  await using rig = await Rig.start();
  const server = await pausedServer(rig);
  await server.put('before');
  const { offset } = server.log.end;
  await server.put('damaged');
  await server.log.roll();
  await server.put('later');
  const path = liveFile(rig, server, 1);
  const good = await readFile(path);
  await writeFile(path, Buffer.from(good).fill(0xee, offset + 40, offset + 41));

  await rig.admin.enablePeer('1');
  await expect
    .poll(async () => (await rig.status()).error)
    .toContain(`${logFileName(server.name, 1)} is damaged at byte ${offset}`);
  expect((await rig.status()).lagMs).toBeGreaterThan(0);
  expect(rig.a.distinct).toEqual(['t/before']);

  await writeFile(path, good);
  await rig.admin.waitForReplication('1');
  expect(rig.a.distinct).toEqual(['t/before', 't/damaged', 't/later']);
});

test('shipping follows a trickle of writes through many rolls that are slow to join the queue', async () => {
  await using rig = await Rig.start();
  const server = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  const enterLog = server.source.enterLog.bind(server.source);
  server.source.enterLog = (file) => new Promise(setImmediate).then(() => enterLog(file));
  const written = rows('r', 150);
  for (const row of written) await Promise.all([server.put(row), server.log.roll()]);
  await rig.admin.waitForReplication('1');
  expect(rig.a.sorted).toEqual(written.toSorted());
  await expect.poll(() => rig.offsets(server)).toEqual([server.log.end]);
});

test('a reader follows a file that is archived while it is half read, and those of a stopped server', async () => {
  await using rig = await Rig.start({ batchBytesMax: 1024, batchesInFlightMax: 1 });
  const stopped = await pausedServer(rig);
  const written = rows('r', 200);
  await stopped.put(written.slice(0, 100));
  await stopped.rollAndArchive();
  await stopped.put(written.slice(100));
  await stopped.stop();
  const heir = await rig.addServer();
  const { open, opened } = gate();
  rig.a.before = () => (rig.a.rows.length > 120 ? opened : undefined);
  await rig.admin.enablePeer('1');
  await expect.poll(() => rig.a.rows.length).toBeGreaterThan(120);
  await rig.retire(stopped, heir);
  open();
  await rig.admin.waitForReplication('1');
  expect(rig.a.rows).toEqual(written);
});

test('what a fenced server logs after its seal is shipped by nobody', async () => {
  await using rig = await Rig.start();
  const zombie = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  await zombie.put('acknowledged');
  await rig.admin.waitForReplication('1');
  zombie.lease.close();
  await rig.session.delete(`/rs/${zombie.name}`);
  await rig.deadLogs.seal(zombie.name);
  await zombie.put('ghost');
  const heir = await rig.addServer();
  await rig.admin.waitForReplication('1');
  await expect.poll(() => rig.queues()).toEqual({ [heir.name]: ['1'] });
  expect(rig.a.distinct).toEqual(['t/acknowledged']);
});
