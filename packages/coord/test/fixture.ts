import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { scratchFolder, TcpProxy } from '@walship/testkit';
import { onTestFinished } from 'vitest';
import { type ClusterKey, Coordinator, Session, type SessionOptions } from '../src/index.js';

// Everything that is made here is closed when the test ends, in reverse order.

export function keyFor(port: number, parent = '/test'): ClusterKey {
  return { hosts: [{ host: '127.0.0.1', port }], parent };
}

export function newFolder() {
  const folder = scratchFolder();
  onTestFinished(() => folder[Symbol.dispose]());
  return folder.path;
}

export async function startCoordinator(dataDir = newFolder(), port = 0) {
  const coordinator = await Coordinator.start({ dataDir, port });
  onTestFinished(() => coordinator.close());
  return coordinator;
}

export async function open(key: ClusterKey, options?: SessionOptions) {
  const session = await Session.open(key, options);
  onTestFinished(() => session.close());
  return session;
}

export async function impostor(serve: (socket: Socket) => void, port = 0) {
  const server = createServer((socket) => serve(socket.on('error', () => {}))).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

export async function startProxy(port: number) {
  const proxy = await TcpProxy.start(port);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** Two sessions below a new parent: `session` goes through `proxy`, and `other` does not. */
export async function openPair(port: number, options?: SessionOptions) {
  const key = keyFor(port, `/test/${randomUUID()}`);
  const other = await open(key);
  await other.ensure('/');
  const proxy = await TcpProxy.start(port);
  const session = await open(keyFor(proxy.port, key.parent), options);
  onTestFinished(() => proxy.close());
  return { key, session, other, proxy };
}

export async function textOf(session: Session, path: string) {
  return (await session.get(path))?.data.toString();
}
