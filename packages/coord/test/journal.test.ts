import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { type FileHandle, open as openFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deferred } from '@walship/base';
import { Random } from '@walship/testkit';
import { afterEach, expect, test, vi } from 'vitest';
import { Coordinator, type Session } from '../src/index.js';
import { decodeFile, encodeFile, encodeRecord } from '../src/server/journal-file.js';
import { keyFor, newFolder, open, startCoordinator, textOf } from './fixture.js';

afterEach(() => void vi.restoreAllMocks());

async function running(onFatal?: (error: Error) => void) {
  const dataDir = newFolder();
  const coordinator = await Coordinator.start({ dataDir, port: 0, onFatal });
  const session = await open(keyFor(coordinator.port));
  await session.ensure('/');
  return { dataDir, coordinator, session, file: join(dataDir, 'coordinator.journal') };
}

async function spyOnFiles(method: 'datasync' | 'sync') {
  const handle = await openFile(import.meta.filename);
  await handle.close();
  return vi.spyOn(Object.getPrototypeOf(handle) as FileHandle, method);
}

async function dump(session: Session, path = ''): Promise<unknown> {
  const [node, listing] = await Promise.all([session.get(path || '/'), session.children(path || '/')]);
  return [path, node, await Promise.all(listing!.names.map((name) => dump(session, `${path}/${name}`)))];
}

test.each([1, 2, 3])('the log, then the snapshot, restores every znode and stat (seed %i)', async (seed) => {
  const random = new Random(seed);
  const { dataDir, coordinator, session } = await running();
  const passerby = await open(keyFor(coordinator.port));
  const path = () => Array.from({ length: 1 + random.below(3) }, () => `/${random.below(3)}`).join('');
  const operation = () => ({
    type: random.pick(['create', 'create', 'set', 'delete', 'check'] as const),
    path: path(),
    data: `${random.below(100)}`,
    version: random.pick([-1, -1, 0]),
    ephemeral: random.chance(0.2),
  });
  await Promise.allSettled(
    Array.from({ length: 400 }, () => {
      const writer = random.pick([session, passerby]);
      if (random.chance(0.05)) return writer.create(path(), '', { sequential: true });
      return writer.multi(Array.from({ length: 1 + random.below(3) }, operation));
    }),
  );
  await passerby.close();
  const before = await dump(session);
  await coordinator.close();
  for (const _ of ['log', 'snapshot']) {
    await using _restarted = await startCoordinator(dataDir, coordinator.port);
    expect(await dump(session)).toEqual(before);
  }
});

test('no reply, read or event reveals a change before its sync, and waiting writes share the next', async () => {
  const { coordinator, session } = await running();
  await using _ = coordinator;
  const other = await open(keyFor(coordinator.port));
  const revealed = vi.fn();
  await other.stat('/a', revealed);
  const [gate, datasync] = [deferred(), await spyOnFiles('datasync')];
  datasync.mockImplementationOnce(() => gate.promise);
  const calls = [session.create('/a').then(revealed)];
  await expect.poll(() => datasync).toHaveBeenCalledOnce();
  calls.push(other.get('/a').then(revealed));
  for (let index = 0; index < 50; index++) calls.push(session.create(`/n${index}`).then(revealed));
  // Many turns of the event loop, each enough to carry a reply, pass while another coordinator starts and serves.
  await (await running()).coordinator.close();
  expect(revealed).not.toHaveBeenCalled();
  datasync.mockClear();
  gate.resolve();
  await Promise.all(calls);
  expect([revealed.mock.calls.length, datasync.mock.calls.length]).toEqual([53, 1]);
});

test('checks and refused writes cost no disk write', async () => {
  const { coordinator, session, file } = await running();
  await using _ = coordinator;
  const { size } = statSync(file);
  await session.multi([{ type: 'check', path: '/', version: 0 }]);
  await expect(session.create('/')).rejects.toMatchObject({ code: 'NODE_EXISTS' });
  expect(statSync(file)).toMatchObject({ size, mode: 0o100600 });
});

test.each([
  ['an append', 'datasync'],
  ["a snapshot's folder", 'sync'],
] as const)('a failed sync of %s stops the server and acknowledges nothing', async (_, method) => {
  const onFatal = vi.fn();
  const { dataDir, coordinator, session } = await running(onFatal);
  for (let count = 0; count < 4; count++) await session.set('/', Buffer.alloc(method === 'sync' ? 1e6 : 1));
  const sync = (await spyOnFiles(method)).mockRejectedValueOnce(new Error('EIO'));
  await expect(session.set('/', Buffer.alloc(1e6))).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
  await expect.poll(() => onFatal.mock.calls).toMatchObject([[{ code: 'DISK_FAILED' }]]);
  expect(sync).toHaveBeenCalledOnce();
  await startCoordinator(dataDir, coordinator.port);
  expect((await session.stat('/'))!.version).toBeGreaterThanOrEqual(4);
});

test('snapshots bound the file', async () => {
  const { dataDir, coordinator, session, file } = await running();
  await Promise.all(Array.from({ length: 40 }, (_, index) => session.set('/', Buffer.alloc(400_000, index))));
  await coordinator.close();
  expect(statSync(file).size).toBeLessThan(5e6);
  await startCoordinator(dataDir, coordinator.port);
  expect((await session.get('/'))!.data.equals(Buffer.alloc(400_000, 39))).toBe(true);
});

test('a torn tail is cut, and a client that saw more than the journal holds loses its session', async () => {
  const { dataDir, coordinator, session, file } = await running();
  await session.set('/', 'kept');
  await session.set('/', 'torn');
  const torn = readFileSync(file).subarray(0, -3);
  const expired = once(session, 'expired');
  await coordinator.close();
  writeFileSync(file, torn);
  await startCoordinator(dataDir, coordinator.port);
  await expired;
  expect(await textOf(await open(keyFor(coordinator.port)), '/')).toBe('kept');
});

test('damage to the last write before a clean stop is refused, and the file is left as it was', async () => {
  const { dataDir, coordinator, session, file } = await running();
  const { size } = statSync(file);
  await session.set('/', 'precious');
  await coordinator.close();
  const content = readFileSync(file);
  content[content.indexOf('precious')] ^= 1;
  writeFileSync(file, content);
  await expect(startCoordinator(dataDir)).rejects.toThrow(`${file} is damaged at byte ${size}.`);
  expect(readFileSync(file)).toEqual(content);
});

function fileOf(snapshot: string, ...groups: (string | Buffer)[]) {
  const add = (file: Buffer, group: string | Buffer) =>
    Buffer.concat([file, encodeRecord(Buffer.from(group), file.length)]);
  return groups.reduce(add, encodeFile(Buffer.from(snapshot)));
}

const payloads = (file: Buffer) => [...decodeFile(file, 'journal')].map(({ payload }) => payload.toString());

test('every cut of, or hole in, the last record is a torn tail, even if it holds a copy of a record', () => {
  const intact = fileOf('snapshot', 'one');
  const file = fileOf('snapshot', 'one', Buffer.concat([intact, Buffer.from('!')]));
  for (let end = intact.length + 4; end < file.length; end++) {
    expect(payloads(file.subarray(0, end - 3))).toEqual(['snapshot', 'one']);
    expect(payloads(Buffer.from(file).fill(0, end))).toEqual(['snapshot', 'one']);
    expect(payloads(Buffer.from(file).fill(0, intact.length, end))).toEqual(['snapshot', 'one']);
  }
});

test('every flipped bit before the last record, and every cut of the snapshot, is refused', () => {
  const file = fileOf('snapshot', 'one', 'two', '');
  for (let bit = 0; bit < (file.length - 12) * 8; bit++) {
    const flipped = Buffer.from(file);
    flipped[bit >> 3] ^= 1 << (bit & 7);
    expect(() => payloads(flipped)).toThrow(/damaged at byte|has format \d+/);
  }
  for (let end = 0; end < fileOf('snapshot').length; end++) {
    expect(() => payloads(file.subarray(0, end))).toThrow(/damaged at byte/);
  }
});

test('a new journal has the documented bytes, and a newer format is refused by name', async () => {
  const dataDir = newFolder();
  await (await startCoordinator(dataDir)).close();
  const file = join(dataDir, 'coordinator.journal');
  const content = readFileSync(file);
  expect(content.toString('hex')).toMatchInlineSnapshot(
    `"5753434f4f52440a000000010000007083299ef5213aef5400000000000000000000000000000001000000012f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000001f00000005776f726c6400000006616e796f6e650000000000000000e5fc4106"`,
  );
  content[11] = 2;
  writeFileSync(file, content);
  await expect(startCoordinator(dataDir)).rejects.toMatchObject({ code: 'NEWER_FORMAT', path: file });
});
