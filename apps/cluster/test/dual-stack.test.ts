import dns from 'node:dns';
import { Socket } from 'node:net';
import { Coordinator, parseClusterKey, Session } from '@walship/coord';
import { scratchFolder } from '@walship/testkit';
import { Connection, RpcServer } from '@walship/wire-protocol';
import { expect, onTestFinished, test, vi } from 'vitest';

/** Just over the time that Node gives an address by default. */
const STALL_MS = 270;

/** Gives localhost two addresses of the same socket, and holds the process up while it dials the first. */
function resolveToBoth(stallMs: number) {
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::ffff:127.0.0.1', family: 6 },
  ];
  const lookup = (_host: string, _options: unknown, done: (error: null, found: unknown) => void) =>
    setImmediate(() => {
      done(null, addresses);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, stallMs);
    });
  vi.spyOn(dns, 'lookup').mockImplementation(lookup as never);
  const emit = vi.spyOn(Socket.prototype, 'emit');
  onTestFinished(() => void vi.restoreAllMocks());
  // By port, since a library of an earlier test in this process may still be dialling.
  return (port: number) => emit.mock.calls.some(([event, , to]) => event === 'connectionAttemptTimeout' && to === port);
}

function dialByName(server: RpcServer) {
  const connection = new Connection(server.name);
  onTestFinished(() => connection.close());
  return connection.call('ping', {});
}

async function listenByName() {
  const server = await RpcServer.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  return Object.assign(server, { name: server.name.replace('127.0.0.1', 'localhost') });
}

test('a server whose addresses all fail is reported with their causes', async () => {
  const server = await listenByName();
  await server.close();
  resolveToBoth(0);
  await expect(dialByName(server)).rejects.toThrow(/ECONNREFUSED 127\.0\.0\.1/);
});

test("a server's working address is not abandoned for being slow", async () => {
  const server = await listenByName();
  const wasAbandoned = resolveToBoth(STALL_MS);
  await dialByName(server);
  expect(wasAbandoned(Number(server.name.split(',')[1]))).toBe(false);
});

test("a coordinator's working address is not abandoned for being slow", async () => {
  const scratch = scratchFolder();
  const coordinator = await Coordinator.start({ dataDir: scratch.path, port: 0 });
  onTestFinished(() => coordinator.close().then(scratch[Symbol.dispose]));
  const wasAbandoned = resolveToBoth(STALL_MS);
  await using _ = await Session.open(parseClusterKey(`localhost:${coordinator.port}:/a`));
  expect(wasAbandoned(coordinator.port)).toBe(false);
});
