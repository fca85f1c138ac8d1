import { once } from 'node:events';
import { Random } from '@walship/testkit';
import { expect, test, vi } from 'vitest';
import { Session } from '../src/index.js';
import { Writer } from '../src/protocol/jute.js';
import { impostor, keyFor, newFolder, open, openPair, startCoordinator, startProxy } from './fixture.js';

const keyOver = (ports: number[]) => ({ hosts: ports.flatMap((port) => keyFor(port).hosts), parent: '/test' });

test('opening fails as soon as every host has refused, and names each', async () => {
  const [stopped, echo] = [await startCoordinator(), await impostor((socket) => socket.pipe(socket))];
  await stopped.close();
  await expect(Session.open(keyOver([stopped.port, echo]), { connectTimeoutMs: 600_000 })).rejects.toMatchObject({
    code: 'UNREACHABLE',
    message: expect.stringContaining(
      `127.0.0.1:${stopped.port} (connection refused), 127.0.0.1:${echo} (it does not speak ZooKeeper's protocol).`,
    ),
  });
});

test('opening against a mute host ends at the timeout, or when aborted', async () => {
  const key = keyFor(await impostor((socket) => socket.resume()));
  await expect(Session.open(key, { connectTimeoutMs: 50 })).rejects.toThrow(/no answer/);
  const signal = AbortSignal.timeout(10);
  await expect(Session.open(key, { signal })).rejects.toMatchObject({ name: 'TimeoutError' });
  await expect(Session.open(key, { sessionTimeoutMs: Number.NaN })).rejects.toMatchObject({ code: 'BAD_ARGUMENT' });
});

test('the session moves to whichever host works', async () => {
  const { port } = await startCoordinator();
  const proxies = [await startProxy(port), await startProxy(port), await startProxy(port)];
  const session = await open(keyOver(proxies.map((proxy) => proxy.port)));
  await session.ensure('/');
  await session.create('/e', '', { ephemeral: true });
  for (const survivor of proxies) {
    for (const proxy of proxies) proxy.cut();
    survivor.heal();
    expect((await session.stat('/e'))?.ephemeralOwner).toBe(session.credentials.id);
  }
});

test('a call that gave up waiting is never sent, and closing fails those that still wait', async () => {
  const { session, proxy } = await openPair((await startCoordinator()).port, { requestTimeoutMs: 50 });
  proxy.cut();
  await once(session, 'disconnected');
  await expect(session.create('/late')).rejects.toMatchObject({ code: 'UNREACHABLE' });
  proxy.heal();
  await once(session, 'connected');
  expect(await session.stat('/late')).toBeUndefined();

  proxy.cut();
  await once(session, 'disconnected');
  const [waiting] = await Promise.allSettled([session.get('/'), session.close()]);
  expect(waiting).toMatchObject({ reason: { code: 'CLOSED' } });
});

test('pings keep an idle session alive while a silent one with the same timeout expires', async () => {
  const { port } = await startCoordinator();
  const { key, session, proxy } = await openPair(port, { sessionTimeoutMs: 1500 });
  const idle = await open(key, { sessionTimeoutMs: 1500 });
  const onDisconnected = vi.fn();
  idle.on('disconnected', onDisconnected);
  await session.create('/e', '', { ephemeral: true });
  await new Promise<void>((resolve) => idle.stat('/e', resolve).then(() => proxy.silence()));
  expect(onDisconnected).not.toHaveBeenCalled();
});

test('a coordinator that lost its data declares the session expired', async () => {
  const first = await startCoordinator();
  const session = await open(keyFor(first.port));
  const expired = once(session, 'expired');
  await first.close();
  await startCoordinator(newFolder(), first.port);
  await expired;
  expect(session.ended.reason).toMatchObject({ code: 'SESSION_EXPIRED' });
});

test.each([
  [9, 'connected'],
  [8, 'expired'],
])('a session that saw zxid 9, at a server that comes back at %i, is %s', async (laterZxid, outcome) => {
  let zxid = 9;
  let isServing = true;
  // Like Apache ZooKeeper, it hangs up without a word while it has no quorum, and on a client that is ahead of it.
  const port = await impostor((socket) =>
    socket.once('data', (hello: Buffer) => {
      if (!isServing || hello.readInt32BE(12) > zxid) return void socket.destroy();
      socket.write(new Writer().int(0).int(600).long(1).bytes(Buffer.alloc(16)).bool(false).frame());
      socket.on('data', (request: Buffer) => {
        if (isServing) socket.write(new Writer().int(request.readInt32BE(4)).long(zxid).int(0).frame());
        else socket.destroy();
      });
    }),
  );
  const session = await open(keyFor(port), { requestTimeoutMs: 700 });
  await session.sync();
  isServing = false;
  await expect(session.sync()).rejects.toMatchObject({ code: 'UNREACHABLE' });
  [isServing, zxid] = [true, laterZxid];
  const events = (['connected', 'expired'] as const).map((event) => once(session, event).then(() => event));
  expect(await Promise.race(events)).toBe(outcome);
});

test('garbled replies fail their calls and nothing else (seed 1)', async () => {
  const random = new Random(1);
  const port = await impostor((socket) =>
    socket.once('data', () => {
      socket.write(new Writer().int(0).int(10_000).long(1).bytes(Buffer.alloc(16)).bool(false).frame());
      socket.on('data', (request: Buffer) => {
        const reply = new Writer().int(random.chance(0.8) ? request.readInt32BE(4) : 1e9);
        for (let left = random.below(10); left > 0; left--) reply.int(random.pick([0, 0, 0, 0, 1, -2, 2 ** 31 - 1]));
        socket.write(random.chance(0.1) ? Buffer.alloc(4, 0xff) : reply.frame());
      });
    }),
  );
  const session = await open(keyFor(port));
  for (let round = 0; round < 60; round++) {
    const read = random.pick(['get', 'stat', 'children'] as const);
    await expect(session[read]('/')).rejects.toMatchObject({ code: expect.stringMatching(/MALFORMED|REFUSED/) });
  }
  expect(session.ended.aborted).toBe(false);
});
