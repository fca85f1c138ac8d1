import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { getEventListeners } from 'node:events';
import { Session } from '@walship/coord';
import { freePort, TcpProxy } from '@walship/testkit';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Admin, connect, WalshipError } from '../src/index.js';
import { bareCluster, never } from './bare-cluster.js';

const failure = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable('it succeeded'),
    (error) => error,
  );

describe('opening', () => {
  test('each way to miss a cluster gives one clear line', async () => {
    const { key, port } = await bareCluster();
    await using silent = await TcpProxy.start(port);
    silent.silence();
    const cases = [
      [() => connect('localhost'), 'BAD_CLUSTER_KEY', 'Bad cluster key "localhost"'],
      [() => connect({} as never), 'BAD_CLUSTER_KEY', 'A cluster key is text'],
      [async () => connect(`127.0.0.1:${await freePort()}:/hbase`), 'UNREACHABLE', 'connection refused'],
      [() => connect(`${key}2`), 'UNREACHABLE', `There is no cluster at ${key}2.`],
      [() => connect(`127.0.0.1:${silent.port}:/hbase`, { timeoutMs: 50 }), 'TIMEOUT', 'waiting for the coordinator'],
      [() => connect(key, { signal: AbortSignal.abort() }), 'ABORTED', 'Aborted'],
      [() => connect(key, { timeout: 5 } as never), 'BAD_REQUEST', "Unknown key 'timeout'"],
      [() => connect(key, { timeoutMs: 0 }), 'BAD_REQUEST', 'timeoutMs is a positive number'],
    ] as const;
    for (const [open, code, message] of cases) {
      const error = await failure(open());
      expect(error).toBeInstanceOf(WalshipError);
      expect(error).toMatchObject({ code, message: expect.stringContaining(message) });
      expect(error.message).not.toContain('\n');
    }
  });

  test('a borrowed session stays open, and the local server is called without a socket', async () => {
    const bare = await bareCluster();
    const session = await bare.session();
    const local = { name: 'not-an-address', call: async () => ({ moved: 7, body: Buffer.alloc(0) }) as never };
    const cluster = await bare.open({ session, local });
    expect(cluster.clusterId).toBe(bare.clusterId);
    expect(await cluster.call(local.name, 'balance', {})).toMatchObject({ moved: 7 });
    await cluster.close();
    expect(session.ended.aborted).toBe(false);
  });
});

describe('membership', () => {
  test('a call to a server that never answers ends when it leaves the list, and it is not dialled again', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open();
    const seen: (readonly string[])[] = [];
    cluster.onServersChange((servers) => seen.push(servers));
    const rollLog = vi.fn(never);
    const server = await bare.addServer({ rollLog });
    const stuck = failure(cluster.call(server.name, 'rollLog', {}));
    await expect.poll(() => rollLog).toHaveBeenCalled();
    await server.leave();
    expect(await stuck).toMatchObject({ kind: 'unknown', message: expect.stringContaining('it left the cluster') });
    expect(await failure(cluster.call(server.name, 'ping', {}))).toMatchObject({ code: 'UNREACHABLE' });
    expect(seen).toEqual([[server.name], []]);
  });

  test('a silent link to a listed server is dropped, and a slow call on a live one is not', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open({ silenceMs: 400 });
    const mute = await bare.addServer({ ping: never, rollLog: never });
    let finish = (_answer: object) => {};
    let count = 0;
    const slow = await bare.addServer({
      ping: () => {
        if (++count === 4) finish({});
        return {};
      },
      rollLog: () => new Promise<object>((resolve) => (finish = resolve)),
    });
    const [dropped] = await Promise.all([
      failure(cluster.call(mute.name, 'rollLog', {})),
      cluster.call(slow.name, 'rollLog', {}),
    ]);
    expect(dropped).toMatchObject({ code: 'CONNECTION_LOST', message: expect.stringContaining('silent for 400 ms') });
  });

  test('calls go on while the coordinator is down', async () => {
    const bare = await bareCluster();
    await (await bare.addServer({ balance: () => ({ moved: 1 }) })).lead();
    const cluster = await bare.open();
    await bare.stopCoordinator();
    expect(await cluster.callMaster('balance', {})).toMatchObject({ moved: 1 });
    await bare.startCoordinator();
    await bare.addServer();
    await expect.poll(() => cluster.servers()).toHaveLength(2);
  });

  test('an expired session is replaced', async () => {
    const bare = await bareCluster();
    const open = vi.spyOn(Session, 'open');
    onTestFinished(() => open.mockRestore());
    const cluster = await bare.open();
    const [address] = open.mock.calls[0];
    const session: Session = await open.mock.results[0].value;
    await Session.end(address, session.credentials);
    await expect.poll(() => session.ended.aborted).toBe(true);
    const server = await bare.addServer();
    await expect.poll(() => cluster.servers()).toEqual([server.name]);
  });

  test('a coordinator that lost its data is joined again', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open();
    await bare.stopCoordinator();
    await bare.startCoordinator({ wiped: true });
    await bare.register(bare.clusterId);
    const server = await bare.addServer();
    await expect.poll(() => cluster.servers()).toEqual([server.name]);
  });

  test('another cluster at the same key is refused for good', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open();
    const waiting = failure(cluster.callMaster('balance', {}));
    await (await bare.session()).delete('/hbaseid');
    const other = await bare.register();
    expect(await waiting).toMatchObject({ code: 'WRONG_CLUSTER', message: expect.stringContaining(other) });
    expect(await failure(cluster.callAny('ping', {}))).toMatchObject({ code: 'WRONG_CLUSTER' });
  });

  test('status reports a server that does not answer', async () => {
    const bare = await bareCluster();
    const frozen = await bare.addServer({ serverStatus: never });
    const { servers, unreachable } = await new Admin(await bare.open()).status({ timeoutMs: 30 });
    expect(servers).toEqual([]);
    expect(unreachable).toMatchObject([{ name: frozen.name, error: { code: 'TIMEOUT' } }]);
  });
});

describe('retries', () => {
  test('follow the master role, and are published', async () => {
    const bare = await bareCluster();
    const events: object[] = [];
    const record = (event: unknown) => void events.push(event as object);
    for (const name of ['walship:client:retry', 'walship:client:request']) {
      subscribe(name, record);
      onTestFinished(() => void unsubscribe(name, record));
    }
    const answer = (await bare.open()).callMaster('balance', {});
    const server = await bare.addServer({ balance: () => ({ moved: 2 }) });
    await server.lead();
    expect(await answer).toMatchObject({ moved: 2 });
    expect(events[0]).toMatchObject({ waitingFor: 'the master to answer balance', error: { code: 'NOT_MASTER' } });
    expect(events.at(-1)).toMatchObject({ server: server.name, method: 'balance', sentBytes: 0 });
  });

  test('pass over a dead server to any other', async () => {
    const bare = await bareCluster();
    await (await bare.addServer()).rpc.close();
    await bare.addServer({ balance: () => ({ moved: 3 }) });
    const cluster = await bare.open();
    for (let round = 0; round < 8; round++) expect(await cluster.callAny('balance', {})).toMatchObject({ moved: 3 });
  });

  test('a timeout says what it waited for, and whether a retry is safe', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open();
    expect(await failure(cluster.callMaster('balance', {}, { timeoutMs: 30 }))).toMatchObject({
      code: 'TIMEOUT',
      kind: 'retryable',
      message: expect.stringMatching(
        /after 30 ms waiting for the master to answer balance\. It is safe .* has no master/,
      ),
    });
    const server = await bare.addServer({ balance: never, listTables: never });
    await server.lead();
    await expect.poll(() => cluster.master()).toBe(server.name);
    expect(await failure(cluster.callMaster('balance', {}, { timeoutMs: 30 }))).toMatchObject({ kind: 'unknown' });
    const signal = AbortSignal.timeout(30);
    const read = await failure(cluster.callMaster('listTables', {}, { signal }));
    expect(read).toMatchObject({ code: 'TIMEOUT', kind: 'retryable' });
  });

  test('the default timeout ends each call in its turn, and spares one with its own', async () => {
    const bare = await bareCluster();
    const cluster = await bare.open({ timeoutMs: 500 });
    const patient = failure(cluster.callAny('ping', {}, { timeoutMs: Infinity }));
    const first = failure(cluster.callAny('ping', {}));
    await failure(cluster.callAny('ping', {}, { timeoutMs: 20 }));
    const second = failure(cluster.callAny('ping', {}));
    expect(await Promise.all([first, second])).toMatchObject([{ code: 'TIMEOUT' }, { code: 'TIMEOUT' }]);
    await cluster.close();
    expect(await patient).toMatchObject({ code: 'CLOSED', kind: 'retryable' });
  });

  test('calls that share a signal share one listener, and leave none', async () => {
    const cluster = await (await bareCluster()).open();
    const controller = new AbortController();
    const { signal } = controller;
    const calls = Array.from({ length: 50 }, () => failure(cluster.callAny('ping', {}, { signal })));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    controller.abort('enough');
    for (const error of await Promise.all(calls)) expect(error).toMatchObject({ code: 'ABORTED', cause: 'enough' });
    expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  });
});

test('an answer whose block could not be walked is an error that names the server', async () => {
  const bare = await bareCluster();
  const { name } = await bare.addServer({ get: () => ({ rows: 1, body: Buffer.alloc(30) }) });
  const error = await failure((await bare.open()).call(name, 'get', { region: 'r' }));
  expect(error).toMatchObject({ code: 'BAD_FRAME', message: expect.stringContaining(name) });
});
