import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { Random } from '@walship/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { Coordinator } from '../src/index.js';
import { OPEN_ACL, writeAcl } from '../src/protocol/acl.js';
import { Writer } from '../src/protocol/jute.js';
import { Opcode, writeMultiEnd, writeMultiItem } from '../src/protocol/messages.js';
import { keyFor, newFolder, open, startCoordinator, textOf } from './fixture.js';

const HELLO = new Writer().int(0).long(0).int(10_000).long(0).bytes(Buffer.alloc(16)).frame();
const request = (opcode: number) => new Writer().int(1).int(opcode);
const dial = (port: number) => connect(port, '127.0.0.1').on('error', () => {});
const ask = (port: number, bytes: string | Buffer) => text(dial(port).end(bytes)).catch(() => '');

test('a port in use is refused, and leaves no folder', async () => {
  const dataDir = join(newFolder(), 'second');
  await expect(startCoordinator(dataDir, (await startCoordinator()).port)).rejects.toMatchObject({
    code: 'PORT_IN_USE',
  });
  expect(existsSync(dataDir)).toBe(false);
});

test.each([10, 200])('a folder with a name of %i letters serves one coordinator at a time', async (length) => {
  const dataDir = join(newFolder(), 'd'.repeat(length));
  const first = await startCoordinator(dataDir);
  await expect(startCoordinator(dataDir)).rejects.toMatchObject({ code: 'DATA_DIR_IN_USE' });
  await first.close();
  expect(readdirSync(dataDir).sort()).toEqual(['coordinator.journal', 'coordinator.reserve']);
  const race = await Promise.allSettled([0, 1, 2].map(() => startCoordinator(dataDir)));
  expect(race.filter(({ status }) => status === 'fulfilled').length).toBeLessThan(2);
});

test('bad settings are refused by name', async () => {
  const dataDir = join(newFolder(), 'file');
  writeFileSync(dataDir, '');
  await expect(Coordinator.start({ dataDir, port: 0 })).rejects.toMatchObject({ code: 'DISK_FAILED' });
  await expect(Coordinator.start({ dataDir, port: -1 })).rejects.toMatchObject({ code: 'CANNOT_LISTEN' });
  await expect(Coordinator.start({ dataDir, port: 0, tickMs: 0 })).rejects.toThrow(/tickMs/);
  // The bad port means that nothing would be opened even without the guard.
  await expect(Coordinator.start({ dataDir, port: -1, host: '0.0.0.0' })).rejects.toThrow(/without TLS/);
});

test('grants sessions from two ticks to ten minutes', async () => {
  const key = keyFor((await startCoordinator()).port);
  const sessions = await Promise.all([1, 5000, 1e9].map((sessionTimeoutMs) => open(key, { sessionTimeoutMs })));
  expect(sessions.map(({ timeoutMs }) => timeoutMs)).toEqual([200, 5000, 600_000]);
});

test('answers four-letter words', async () => {
  const { port } = await startCoordinator();
  expect(await ask(port, 'ruok\n')).toBe('imok');
  expect(await ask(port, 'isro')).toBe('rw');
  expect(await ask(port, 'srvr')).toContain('Mode: standalone');
  expect(await ask(port, 'mntr')).toContain('zk_znode_count\t1\n');
  expect(await ask(port, 'kill')).toContain('not a command');
});

test.each([0x100000, 0x7fffffff, -1])('hangs up on the frame length %i without waiting for its bytes', async (size) => {
  const { port } = await startCoordinator();
  const socket = dial(port);
  socket.write(Buffer.concat([HELLO, new Writer().int(size).body()]));
  await once(socket.resume(), 'close');
  expect(await ask(port, 'ruok')).toBe('imok');
});

test('a client that does not read its replies is not served further until it does', async () => {
  const { port } = await startCoordinator();
  const session = await open(keyFor(port));
  await session.create('/', Buffer.alloc(1e6));
  const socket = dial(port);
  const reads = Array.from({ length: 64 }, () => request(Opcode.getData).string('/test').bool(false).frame());
  socket.write(Buffer.concat([HELLO, ...reads, request(Opcode.set).string('/test').string('done').int(-1).frame()]));
  await once(socket, 'readable');
  expect((await session.stat('/'))!.version).toBe(0);
  socket.on('data', () => {});
  await expect.poll(async () => (await session.stat('/'))!.version).toBe(1);
});

async function startForGuests() {
  const gate = { tls: {}, admit: () => undefined, isGuest: () => true, onChange: () => () => {} };
  const coordinator = await Coordinator.start({ dataDir: newFolder(), port: 0, gate });
  onTestFinished(() => coordinator.close());
  return coordinator.port;
}

test('a client that may only read is hung up on once it watches too much', async () => {
  const port = await startForGuests();
  const watching = (paths: string[]) => {
    const watches = request(Opcode.setWatches).long(0).strings([]).strings(paths).strings([]).frame();
    return ask(port, Buffer.concat([HELLO, watches, request(Opcode.sync).string('/served').frame()]));
  };
  const absent = (length: number) => Array.from({ length }, (_, index) => `/${index}/rs`);
  const answers = await Promise.all([absent(32), absent(33), [`/${'x'.repeat(1024)}/rs`]].map(watching));
  expect(answers.map((answer) => answer.includes('/served'))).toEqual([true, false, false]);
});

test('only the latest sessions that such clients leave behind are kept', async () => {
  const port = await startForGuests();
  const greet = (hello: Buffer) => buffer(dial(port).end(hello));
  // An answer has the timeout at byte 8, then the session's id and password. A hello has those two at byte 20.
  const resume = async (answer: Buffer) =>
    (await greet(Buffer.concat([HELLO.subarray(0, 20), answer.subarray(12, 40)]))).readInt32BE(8);
  const patient = new Writer().int(0).long(0).int(600_000).long(0).bytes(Buffer.alloc(16)).frame();
  const first = await greet(patient);
  for (let round = 0; round < 11; round++) await Promise.all(Array(100).fill(patient).map(greet));
  expect([await resume(first), await resume(await greet(patient))]).toEqual([0, 600_000]);
});

test.each([1, 2])('mangled frames harm neither other sessions nor the journal (seed %i)', async (seed) => {
  const random = new Random(seed);
  const dataDir = newFolder();
  const coordinator = await startCoordinator(dataDir);
  const session = await open(keyFor(coordinator.port, '/bystander'));
  await session.create('/', 'untouched');
  const path = () => random.pick(['/', '/a', '/a/b', '/a/', '//', '', 'a', '/..']);
  const create = (writer: Writer) => writeAcl(writer.string(path()).string('data'), OPEN_ACL).int(random.below(6));
  const samples = [
    () => create(request(random.pick([Opcode.create, Opcode.create2]))),
    () => request(Opcode.set).string(path()).string('data').int(-1),
    () =>
      request(random.pick(Object.values(Opcode)))
        .string(path())
        .int(-1),
    () => request(Opcode.setWatches).long(0).strings([path()]).strings([path()]).strings([path()]),
    () => writeMultiEnd(create(writeMultiItem(request(Opcode.multi), Opcode.create, -1))),
  ];
  const mangle = (frame: Buffer) => {
    const copy = Buffer.from(frame);
    if (random.chance(0.3)) copy[random.below(copy.length)] = random.pick([0, 1, 0x7f, 0xff, random.below(256)]);
    return random.chance(0.03) ? copy.subarray(0, random.below(copy.length)) : copy;
  };
  const conversation = () => [HELLO, ...Array.from({ length: 8 }, () => random.pick(samples)().frame())].map(mangle);
  for (let round = 0; round < 10; round++) {
    await Promise.all(Array.from({ length: 30 }, () => ask(coordinator.port, Buffer.concat(conversation()))));
  }
  expect(await textOf(session, '/')).toBe('untouched');
  await coordinator.close();
  await startCoordinator(dataDir, coordinator.port);
  expect(await textOf(session, '/')).toBe('untouched');
});
