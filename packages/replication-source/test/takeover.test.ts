import { CoordError, type Operation, parseClusterKey, Session } from '@walship/coord';
import { inheritedBy, type StoredQueue } from '@walship/peers';
import { TcpProxy } from '@walship/testkit';
import { expect, test, vi } from 'vitest';
import { gate, never, Rig, rows, type Server } from './rig.js';

/** A server that has died owing rows `x` and `y` to each peer. */
async function deadServer(rig: Rig, peers: Record<string, string> = { 1: 'a' }) {
  const dead = await rig.addServer();
  for (const [id, sink] of Object.entries(peers)) await rig.admin.addPeer(id, { sink, state: 'DISABLED' });
  await dead.put('x');
  await dead.log.roll();
  await dead.put('y');
  await dead.kill();
  return dead;
}

/** Runs `around` in place of each write that touches the znodes of `dead`. */
function interceptClaim(
  { session }: Server,
  dead: Server,
  around: (write: () => Promise<unknown>) => Promise<unknown>,
) {
  const isClaim = (path: string) => path.startsWith(`/replication/rs/${dead.name}`);
  const [create, multi] = [session.create.bind(session), session.multi.bind(session)];
  session.create = (...call) => (isClaim(call[0]) ? (around(() => create(...call)) as never) : create(...call));
  session.multi = (operations) =>
    operations.some(({ path }) => isClaim(path)) ? (around(() => multi(operations)) as never) : multi(operations);
}

async function drain(rig: Rig, ...ids: string[]) {
  for (const id of ids) await rig.admin.enablePeer(id);
  for (const id of ids) await rig.admin.waitForReplication(id);
}

test('a queue keeps its offset and gains a name with each death, and goes once it is drained', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  await first.put('shipped');
  await rig.admin.waitForReplication('1');
  const shipped = first.log.end;
  await rig.admin.disablePeer('1');
  await first.put('owed');
  await first.stop();

  const second = await rig.addServer();
  await expect.poll(() => rig.queues()).toEqual({ [second.name]: ['1', `1-${first.name}`] });
  await second.kill();
  const third = await rig.addServer();
  const twice = `1-${first.name}-${second.name}`;
  await expect.poll(() => rig.queues()).toEqual({ [third.name]: ['1', twice, `1-${second.name}`].sort() });
  expect(await rig.offsets(third, twice)).toEqual([shipped]);

  await drain(rig, '1');
  expect(rig.a.rows).toEqual(['t/shipped', 't/owed']);
  await expect.poll(() => rig.queues()).toEqual({ [third.name]: ['1'] });
});

test.each([1, 2, 3, 4])(
  'a claimant that dies after write %i of its claim leaves the rest to a third server',
  async (step) => {
    await using rig = await Rig.start();
    const dead = await deadServer(rig, { 1: 'a', 2: 'b' });
    const died = gate();
    let writes = 0;
    const prepare = (claimant: Server) =>
      interceptClaim(claimant, dead, async (write) => {
        const result = await write();
        if (++writes === step) await claimant.session.close().then(() => void claimant.kill().then(died.open));
        return result;
      });
    await rig.addServer({ prepare }).catch(() => {});
    await died.opened;
    const third = await rig.addServer();
    await drain(rig, '1', '2');
    expect([rig.a.sorted, rig.b.sorted]).toEqual([
      ['t/x', 't/y'],
      ['t/x', 't/y'],
    ]);
    await expect.poll(() => rig.queues()).toEqual({ [third.name]: ['1', '2'] });
  },
);

test('of the servers that race for a dead one, exactly one gets its queues', async () => {
  await using rig = await Rig.start();
  const [dead] = [await rig.addServer(), await rig.addServer(), await rig.addServer(), await rig.addServer()];
  for (const id of ['1', '2']) await rig.admin.addPeer(id, { sink: 'a', state: 'DISABLED' });
  await dead.kill();
  await expect
    .poll(async () =>
      Object.values(await rig.queues())
        .map(({ length }) => length)
        .sort(),
    )
    .toEqual([2, 2, 4]);
});

test.each(['before', 'after'])('every other write may lose its link %s it takes effect', async (when) => {
  await using rig = await Rig.start();
  await deadServer(rig);
  const prepare = ({ session }: Server) => {
    const multi = session.multi.bind(session);
    const seen = new Set<string>();
    session.multi = async (operations: readonly Operation[]) => {
      const key = JSON.stringify(operations);
      if (seen.has(key) || operations.length === 1) return multi(operations);
      seen.add(key);
      if (when === 'after') await multi(operations);
      throw new CoordError('CONNECTION_LOST', 'Lost.');
    };
  };
  const heir = await rig.addServer({ prepare });
  await rig.admin.addPeer('2', { sink: 'b', tableCfs: { t: [], u: [] } });
  await rig.admin.removePeerTableCfs('2', { u: [] });
  await heir.log.roll();
  await heir.put('z');
  await drain(rig, '1', '2');
  expect([rig.a.distinct, rig.b.distinct]).toEqual([['t/x', 't/y', 't/z'], ['t/z']]);
  await rig.admin.removePeer('2');
  await expect.poll(() => rig.queues()).toEqual({ [heir.name]: ['1'] });
  await expect.poll(() => rig.offsets(heir)).toEqual([heir.log.end]);
});

test.each([0, 1, 2, 3, 4])(
  'a peer that is removed after %i writes of a claim leaves no queue and no log',
  async (step) => {
    await using rig = await Rig.start();
    const dead = await deadServer(rig, { 1: 'a', 2: 'b' });
    const [reached, removed] = [gate(), gate()];
    let writes = 0;
    const heir = await rig.addServer({
      prepare: (claimant) =>
        interceptClaim(claimant, dead, async (write) => {
          if (writes++ === step) await Promise.all([reached.open(), removed.opened]);
          return write().finally(() => writes === 4 && reached.open());
        }),
    });
    await reached.opened;
    const removal = rig.admin.removePeer('1');
    await expect.poll(() => rig.children('/replication/peers')).toEqual(['2']);
    removed.open();
    await removal;
    await expect.poll(() => rig.queues()).toEqual({ [heir.name]: ['2', `2-${dead.name}`] });
    await rig.retire(dead, heir);
    await drain(rig, '2');
    expect([rig.a.sorted, rig.b.sorted]).toEqual([[], ['t/x', 't/y']]);
    await expect.poll(() => rig.archived()).toBe(0);
  },
);

test("a peer's id can be used again at once, and a frozen server's old backlog does not reach the new peer", async () => {
  await using rig = await Rig.start();
  await using proxy = await TcpProxy.start(rig.coordinator.port);
  const [frozen, other] = [await rig.addServer({ port: proxy.port }), await rig.addServer()];
  await rig.admin.addPeer('p', { sink: 'a' });
  const thawed = gate();
  rig.a.before = () => thawed.opened;
  await Promise.all([frozen.put('old1'), other.put('old2')]);
  await expect.poll(() => rig.a.calls).toBe(2);
  proxy.silence();
  await Session.end(parseClusterKey(rig.key), frozen.session.credentials);

  const { identity } = await rig.admin.getPeer('p');
  await other.rpc.call('removePeer', { id: 'p', identity });
  await other.rpc.call('addPeer', { id: 'p', requestId: 'again', options: { sink: 'b', state: 'DISABLED' } });
  const start = await rig.offsets(other, 'p');
  await other.put('new');
  thawed.open();
  proxy.heal();
  await expect.poll(() => frozen.session.ended.aborted).toBe(true);
  await expect.poll(() => rig.queues()).toEqual({ [other.name]: ['p'] });
  expect(await rig.offsets(other, 'p')).toEqual(start);
  await drain(rig, 'p');
  expect(rig.b.rows).toEqual(['t/new']);
});

test('a server that is taken for dead cannot store an offset, even while its session lives', async () => {
  await using rig = await Rig.start();
  const zombie = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  const { open, opened } = gate();
  rig.a.before = () => opened;
  await zombie.put('x');
  await expect.poll(() => rig.a.calls).toBe(1);
  await rig.session.delete(`/rs/${zombie.name}`);
  open();
  await expect.poll(async () => (await zombie.rpc.call('queueStatus', {})).error).toContain('Cannot store offsets');
  expect(await rig.offsets(zombie)).toEqual([{ file: 1, offset: 0 }]);
});

test('two clients remove one peer at once under load, with no watch firing, and shipping stops', async () => {
  await using rig = await Rig.start();
  const deaf = ({ session }: Server) => {
    const [get, children] = [session.get.bind(session), session.children.bind(session)];
    const unless = <T>(path: string, watcher: T) => (path.startsWith('/replication/peers') ? undefined : watcher);
    session.get = (path, watcher) => get(path, unless(path, watcher));
    session.children = (path, watcher) => children(path, unless(path, watcher));
  };
  const servers = [await rig.addServer({ prepare: deaf }), await rig.addServer({ prepare: deaf })];
  await rig.admin.addPeer('1', { sink: 'a' });
  await rig.admin.addPeer('2', { sink: 'b' });
  const load = servers.map(async (server) => {
    for (const row of rows(server.name, 40)) await server.put(row);
  });
  const { identity } = await rig.admin.getPeer('1');
  await Promise.all(servers.map(({ rpc }) => rpc.call('removePeer', { id: '1', identity })));
  const { calls } = rig.a;
  await Promise.all([...load, ...servers.map((server) => server.put('after'))]);
  // Less than the interval at which a server reads the peers again unasked.
  await rig.admin.waitForReplication('2', { timeoutMs: 20_000 });
  expect([rig.a.calls, rig.b.rows.length]).toEqual([calls, 82]);
  expect(Object.values(await rig.queues())).toEqual([['2'], ['2']]);
});

test('peers whose ids begin alike stay apart through two takeovers and a removal', async () => {
  await using rig = await Rig.start();
  await deadServer(rig, { dr: 'a', dr_1: 'b', 'dr.1': 'b' });
  const second = await rig.addServer();
  for (const id of ['dr-1', 'lock', '', '..', 'a/b', 'é']) {
    await expect(rig.admin.addPeer(id, { sink: 'a' })).rejects.toThrow('Invalid peer id');
  }
  await expect.poll(async () => Object.keys(await rig.queues())).toEqual([second.name]);
  await second.kill();
  await rig.addServer();
  await rig.admin.removePeer('dr');
  await drain(rig, 'dr_1', 'dr.1');
  expect([rig.a.rows, rig.b.rows.sort()]).toEqual([[], ['t/x', 't/x', 't/y', 't/y']]);
});

test('a queue keeps its peer and owner, and a bounded name, through any number of deaths on hyphenated hosts', () => {
  const host = (index: number) => `ip-10-0-0-${index},16020,1790000000000`;
  const origin = { peerId: 'dr', peerIdentity: 'id', owner: host(0), position: { file: 3, offset: 9 }, laterFiles: [] };
  let queue: StoredQueue = { ...origin, name: 'dr', holder: host(0) };
  for (let death = 1; death <= 500; death++) {
    queue = inheritedBy(queue, host(death));
    if (death === 2) expect(queue.name).toBe(`dr-${host(0)}-${host(1)}`);
    expect(queue.name.length).toBeLessThanOrEqual(512);
  }
  expect(queue).toMatchObject(origin);
});

test('waiting for replication outlasts the death of every server', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  rig.a.before = never;
  await first.put('x');
  const done = vi.fn(() => rig.a.distinct);
  const waiting = rig.admin.waitForReplication('1').then(done);
  await expect.poll(() => rig.a.calls).toBe(1);
  await first.kill();
  const second = await rig.addServer();
  await expect.poll(() => rig.a.calls).toBe(2);
  await second.stop();
  expect(done).not.toHaveBeenCalled();
  rig.a.before = undefined;
  await rig.addServer();
  expect(await waiting).toEqual(['t/x']);
});

test('an unclaimed queue has its true lag, and holds back those who wait', async () => {
  await using rig = await Rig.start();
  const dead = await rig.addServer();
  await rig.admin.addPeer('1', { sink: 'a' });
  rig.a.before = never;
  await dead.put('x', { writeTimeMs: Date.now() - 60_000 });
  await dead.kill();
  rig.a.before = undefined;
  await rig.session.create(`/replication/rs/${dead.name}/lock`, undefined, { ephemeral: true });
  await rig.addServer();

  const waiting = rig.admin.waitForReplication('1').then(() => rig.a.distinct);
  const { lagMs, backlogBytes, queues } = await rig.status();
  expect(queues.map(({ kind }) => kind)).toEqual(['normal', 'unclaimed']);
  expect([lagMs >= 60_000, backlogBytes > 0]).toEqual([true, true]);
  await rig.session.delete(`/replication/rs/${dead.name}/lock`);
  expect(await waiting).toEqual(['t/x']);
});
