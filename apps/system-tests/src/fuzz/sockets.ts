import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { chunksOf } from './framing.js';

/** Sends `input` to a server's side of a connection and hangs up. It is all in memory, which allows many more cases. */
export async function converse(input: Buffer, accept: (socket: Socket) => void): Promise<void> {
  const socket = new Duplex({ allowHalfOpen: false, read() {}, write: (_chunk, _encoding, done) => done() });
  const closed = once(socket, 'close');
  accept(Object.assign(socket, { destroySoon: () => socket.destroy() }) as unknown as Socket);
  for (const chunk of chunksOf(input)) socket.push(chunk);
  socket.push(null);
  await closed;
}

/** A server on a free loopback port, for a client to be tried against. */
export async function listen(accept: (socket: Socket) => void): Promise<{ port: number; close(): void }> {
  const server = createServer({ noDelay: true }, (socket) => accept(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
