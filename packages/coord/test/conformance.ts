import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { Lease, lockHolder, type Operation, Session, tryLock } from '../src/index.js';
import { open, openPair, textOf } from './fixture.js';

/** What the client may rely on from any server. `port` gives the one under test. */
export function conformance(port: () => number) {
  const pair = (sessionTimeoutMs?: number) => openPair(port(), { sessionTimeoutMs });

  test('creates, reads, sets and deletes, with versions', async () => {
    const { session } = await pair();
    expect(await session.get('/ü')).toBeUndefined();
    expect(await session.create('/ü', Uint8Array.of(0, 255))).toBe('/ü');
    const { data, stat } = (await session.get('/ü'))!;
    expect([...data]).toEqual([0, 255]);
    expect(stat).toMatchObject({ version: 0, dataLength: 2, ephemeralOwner: '', mzxid: stat.czxid, numChildren: 0 });
    expect(Math.abs(stat.ctime - Date.now())).toBeLessThan(600_000);

    const changed = await session.set('/ü', 'two', 0);
    expect(changed).toMatchObject({ version: 1, czxid: stat.czxid });
    expect(changed.mzxid).toBeGreaterThan(stat.mzxid);
    await session.sync();
    expect(await session.stat('/ü')).toEqual(changed);
    await session.delete('/ü', 1);
    expect([await session.stat('/ü'), await session.children('/ü')]).toEqual([undefined, undefined]);
  });

  test("a login's znodes are its own, but for those that it makes public, and follow its tokens", async () => {
    const { key, other: stranger } = await pair();
    await stranger.create('/earlier');
    let tokens = ['owner:first'];
    const owner = await open(key, { login: () => ({ tokens }), publicPaths: ['/shown'] });
    await owner.multi(['/shown', '/hidden'].map((path) => ({ type: 'create', path })));
    await owner.protect();
    expect(await stranger.get('/shown')).toBeDefined();
    const refused = [
      stranger.get('/hidden'),
      stranger.children('/earlier'),
      stranger.set('/shown', ''),
      stranger.create('/shown/child'),
      stranger.delete('/shown'),
      stranger.multi([{ type: 'check', path: '/hidden', version: 0 }]),
    ];
    await Promise.all(refused.map((each) => expect(each).rejects.toMatchObject({ code: 'NO_AUTH' })));

    tokens = ['owner:second'];
    await owner.protect();
    const [former, present] = await Promise.all(
      ['owner:first', 'owner:second'].map((token) => open(key, { login: () => ({ tokens: [token] }) })),
    );
    await expect(former.get('/hidden')).rejects.toMatchObject({ code: 'NO_AUTH' });
    await present.delete('/hidden');
  });

  test('names each refusal and its path', async () => {
    const { session } = await pair();
    await session.ensure('/a/b');
    await session.create('/e', '', { ephemeral: true });
    for (const [call, code, path] of [
      [() => session.create('/a'), 'NODE_EXISTS', '/a'],
      [() => session.create('/x/y'), 'NO_NODE', '/x/y'],
      [() => session.create('/e/y'), 'EPHEMERAL_PARENT', '/e/y'],
      [() => session.set('/x', ''), 'NO_NODE', '/x'],
      [() => session.set('/a', '', 7), 'BAD_VERSION', '/a'],
      [() => session.set('/a', '', Number.NaN), 'BAD_ARGUMENT', '/a'],
      [() => session.delete('/x'), 'NO_NODE', '/x'],
      [() => session.delete('/a', 7), 'BAD_VERSION', '/a'],
      [() => session.delete('/a'), 'NOT_EMPTY', '/a'],
      [() => session.get('a'), 'BAD_ARGUMENT', 'a'],
      [() => session.stat('/a/'), 'BAD_ARGUMENT', '/a/'],
      [() => session.children('/a/../..'), 'BAD_ARGUMENT', '/a/../..'],
      [() => session.create('/a\0'), 'BAD_ARGUMENT', '/a\0'],
    ] as const) {
      await expect(call()).rejects.toMatchObject({ code, path });
    }
  });

  test('sorts children, numbers sequential ones and counts changes in cversion', async () => {
    const { session } = await pair();
    await session.create('/z');
    await session.delete('/z');
    expect(await session.create('/s-', '', { sequential: true })).toBe('/s-0000000001');
    expect(await session.create('/', '', { sequential: true, ephemeral: true })).toBe('/0000000002');
    await session.create('/a');
    expect(await session.children('/')).toMatchObject({
      names: ['0000000002', 'a', 's-0000000001'],
      stat: { numChildren: 3, cversion: 5, pzxid: (await session.stat('/a'))!.czxid },
    });
  });

  test('a multi applies whole, each step seeing the ones before', async () => {
    const { session } = await pair();
    const results = await session.multi([
      { type: 'create', path: '/a' },
      { type: 'create', path: '/a/b', ephemeral: true },
      { type: 'set', path: '/a', data: 'x', version: 0 },
      { type: 'check', path: '/a', version: 1 },
      { type: 'delete', path: '/a/b' },
    ]);
    expect(results.map((stat) => stat?.version)).toEqual([undefined, undefined, 1, undefined, undefined]);
    expect(await session.stat('/a')).toMatchObject({ version: 1, cversion: 2, numChildren: 0 });
    expect(await session.multi([])).toEqual([]);
  });

  test('a refused multi names its culprit, changes nothing and fires no watch', async () => {
    const { session } = await pair();
    await session.ensure('/a/b');
    const watcher = vi.fn();
    const view = () => Promise.all([session.get('/a', watcher), session.children('/a', watcher), session.get('/a/b')]);
    const before = await view();
    const refused = session.multi([
      { type: 'delete', path: '/a/b' },
      { type: 'create', path: '/a/c' },
      { type: 'set', path: '/a', data: 'x' },
      { type: 'check', path: '/a', version: 0 },
      { type: 'create', path: '/d' },
    ]);
    await expect(refused).rejects.toMatchObject({ code: 'BAD_VERSION', path: '/a', operationIndex: 3 });
    expect(await view()).toEqual(before);
    expect(watcher).not.toHaveBeenCalled();
  });

  test('pipelined calls take effect in the order made', async () => {
    const { session } = await pair();
    await session.create('/a');
    const rounds = Array.from({ length: 200 }, (_, round) => round);
    const seen = rounds.map((round) => Promise.all([session.set('/a', `${round}`, round), textOf(session, '/a')]));
    expect((await Promise.all(seen)).map(([, text]) => Number(text))).toEqual(rounds);
  });

  test('takes the largest request that ZooKeeper does, and refuses one more byte without losing the link', async () => {
    const { session, key } = await pair();
    const { linkedAt } = session;
    const fitting = 0xfffff - 20 - key.parent.length;
    await expect(session.set('/', Buffer.alloc(fitting + 1))).rejects.toMatchObject({ code: 'TOO_LARGE' });
    await session.set('/', Buffer.alloc(fitting, 1));
    const copies = await Promise.all(Array.from({ length: 8 }, () => session.get('/')));
    expect(copies.every((copy) => copy!.data.equals(Buffer.alloc(fitting, 1)))).toBe(true);
    expect(session.linkedAt).toBe(linkedAt);
  });

  const changes: [string, 'get' | 'stat' | 'children', string, Operation, number][] = [
    ['a set', 'get', '/a', { type: 'set', path: '/a', data: 'x' }, 1],
    ['a set', 'stat', '/a', { type: 'set', path: '/a', data: 'x' }, 1],
    ['a set', 'children', '/a', { type: 'set', path: '/a', data: 'x' }, 0],
    ['a delete', 'get', '/a', { type: 'delete', path: '/a' }, 1],
    ['a delete', 'children', '/a', { type: 'delete', path: '/a' }, 1],
    ['a new child', 'children', '/a', { type: 'create', path: '/a/b' }, 1],
    ['a new child', 'get', '/a', { type: 'create', path: '/a/b' }, 0],
    ['a deleted child', 'children', '/', { type: 'delete', path: '/a' }, 1],
    ['its creation', 'get', '/new', { type: 'create', path: '/new' }, 1],
    ['its creation', 'stat', '/new', { type: 'create', path: '/new' }, 1],
    ['its creation', 'children', '/new', { type: 'create', path: '/new' }, 1],
  ];
  for (const moment of ['while connected', 'while disconnected', 'after a reconnection']) {
    test.each(changes)(`a watcher and %s ${moment}: %s %s`, async (_, read, path, operation, calls) => {
      const { session, other, proxy } = await pair();
      await session.create('/a');
      const watcher = vi.fn();
      await session[read](path, watcher);
      await session[read](path, watcher);
      if (moment !== 'while connected') proxy.cut();
      if (moment === 'while disconnected') await other.multi([operation]);
      proxy.heal();
      await session.sync();
      if (moment !== 'while disconnected') await other.multi([operation]);
      await session.sync();
      expect(watcher).toHaveBeenCalledTimes(calls);
    });
  }

  test('a watcher fires once', async () => {
    const { session } = await pair();
    const watcher = vi.fn();
    await session.get('/', watcher);
    await session.set('/', 'one');
    await session.set('/', 'two');
    expect(watcher).toHaveBeenCalledOnce();
  });

  test('restores more watches than fit in one request', async () => {
    const { session, other, proxy } = await pair();
    const paths = Array.from({ length: 600 }, (_, index) => `/${'w'.repeat(2000)}${index}`);
    const watcher = vi.fn();
    await Promise.all(paths.map((path) => session.stat(path, watcher)));
    proxy.cut();
    await Promise.all([other.create(paths[0]), other.create(paths[599])]);
    proxy.heal();
    await session.sync();
    expect(watcher).toHaveBeenCalledTimes(2);
  });

  test('an ephemeral goes with its session, and later calls are refused', async () => {
    const { session, other } = await pair();
    await session.create('/e', '', { ephemeral: true });
    const watcher = vi.fn();
    expect((await other.stat('/e', watcher))!.ephemeralOwner).toBe(session.credentials.id);
    await session.close();
    expect(await other.stat('/e')).toBeUndefined();
    expect(watcher).toHaveBeenCalledOnce();
    expect([session.ended.aborted, session.isConnected]).toEqual([true, false]);
    await expect(session.get('/')).rejects.toMatchObject({ code: 'CLOSED' });
  });

  test('across a dropped link a read is sent again, a write is in doubt, and a new call waits', async () => {
    const { session, other, proxy } = await pair();
    await session.create('/e', '', { ephemeral: true });
    proxy.silence('down');
    const [write, read] = [session.set('/e', 'x').catch((error) => error), textOf(session, '/e')];
    await expect.poll(() => textOf(other, '/e')).toBe('x');
    proxy.cut();
    expect(await write).toMatchObject({ code: 'CONNECTION_LOST', path: '/e' });
    expect(session.isConnected).toBe(false);
    const later = session.set('/e', 'y');
    proxy.heal();
    await once(session, 'connected');
    expect([await read, (await later).version]).toEqual(['x', 2]);
  });

  test('on a silent link the lease lapses before the session expires, which only the server declares', async () => {
    const { session, other, proxy } = await pair(1500);
    await session.create('/e', '', { ephemeral: true });
    const lease = await Lease.start(session, '/e');
    const heldAtDeletion = vi.fn(() => lease.isHeld());
    await other.stat('/e', heldAtDeletion);
    proxy.silence();
    await once(session, 'disconnected');
    expect(lease.isHeld()).toBe(false);
    const waiting = Promise.allSettled([session.get('/'), lease.held()]);
    await expect.poll(() => heldAtDeletion.mock.results).toMatchObject([{ value: false }]);
    expect(session.ended.aborted).toBe(false);

    proxy.heal();
    await once(session, 'expired');
    const expired = { reason: { code: 'SESSION_EXPIRED' } };
    expect(await waiting).toMatchObject([expired, expired]);
    await expect(session.create('/x')).rejects.toMatchObject(expired.reason);
  });

  test('ends another session given its password, and only then', async () => {
    const { session, other, key, proxy } = await pair();
    await session.create('/e', '', { ephemeral: true });
    proxy.cut();
    await Session.end(key, { ...session.credentials, password: 'ab'.repeat(16) });
    expect(await other.stat('/e')).toBeDefined();
    await Session.end(key, session.credentials);
    expect(await other.stat('/e')).toBeUndefined();
    await Session.end(key, session.credentials);
  });

  test('one of many takes a lock, and it is free again when that session ends', async () => {
    const { key, other } = await pair();
    const rivals = await Promise.all([0, 1, 2, 3].map(() => open(key)));
    const wins = await Promise.all(rivals.map((rival, index) => tryLock(rival, '/lock', `rival ${index}`)));
    const winner = wins.indexOf(true);
    expect(wins.filter(Boolean)).toHaveLength(1);
    expect(await lockHolder(other, '/lock')).toBe(`rival ${winner}`);
    expect(await tryLock(rivals[winner], '/lock', 'again')).toBe(true);
    await rivals[winner].close();
    expect(await lockHolder(other, '/lock')).toBeUndefined();
    expect(await tryLock(other, '/lock', 'next')).toBe(true);
  });

  test('a lock whose answer was lost is known to be held', async () => {
    const { session, other, proxy } = await pair();
    proxy.silence('down');
    const attempt = tryLock(session, '/lock', 'me');
    await expect.poll(() => lockHolder(other, '/lock')).toBe('me');
    proxy.cut();
    proxy.heal();
    expect(await attempt).toBe(true);
  });

  test('two sessions build and delete at once a tree larger than one request', async () => {
    const { session, other } = await pair();
    await Promise.all([session.ensure('/t/a/b'), other.ensure('/t/a/b')]);
    await Promise.all(Array.from({ length: 600 }, (_, index) => other.create(`/t/a/${'n'.repeat(2000)}${index}`)));
    await Promise.all([session.deleteTree('/t'), other.deleteTree('/t'), session.deleteTree('/absent')]);
    expect((await session.children('/'))!.names).toEqual([]);
    await session.deleteTree('/');
    expect(await session.stat('/')).toBeUndefined();
  });
}
