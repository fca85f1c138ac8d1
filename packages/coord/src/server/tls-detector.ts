import type { Socket } from 'node:net';
import { createServer, type Server } from 'node:tls';
import type { CoordinatorGate } from './gate.js';

const OPENING_MS_MAX = 10_000;
const TLS_HANDSHAKE_RECORD = 0x16;

/** Tells TLS from plain connections on one port by their first byte, and passes each on once it carries requests. */
export class TlsDetector {
  readonly #tls: Server;
  readonly #onOpen: (socket: Socket) => void;
  readonly #sockets = new Set<Socket>();
  readonly #unfollow: () => void;

  constructor(gate: CoordinatorGate, onOpen: (socket: Socket) => void) {
    this.#onOpen = onOpen;
    this.#tls = createServer({ ...gate.tls, handshakeTimeout: OPENING_MS_MAX }, (socket) => {
      onOpen(socket.on('error', () => {}));
    });
    this.#tls.on('tlsClientError', (_error, socket) => socket.destroy());
    this.#unfollow = gate.onChange(() => this.#tls.setSecureContext(gate.tls));
  }

  accept(socket: Socket): void {
    const hangUp = (): void => void socket.destroy();
    this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
    socket.setTimeout(OPENING_MS_MAX, hangUp).on('end', hangUp);
    socket.once('data', (chunk: Buffer) => {
      socket.setTimeout(0).off('end', hangUp).pause().unshift(chunk);
      if (chunk[0] === TLS_HANDSHAKE_RECORD) this.#tls.emit('connection', socket);
      else this.#onOpen(socket);
    });
  }

  close(): void {
    this.#unfollow();
    for (const socket of this.#sockets) socket.destroy();
  }
}
