import type { Socket } from 'node:net';

/** Requests half sent and replies unread, of all connections together. */
const HELD_BYTES_MAX = 64 * 1024 * 1024;

/** Bounds what all connections hold between them. One that is dropped keeps its session, and its client dials again. */
export class ConnectionLimits {
  readonly #strangersMax: number;
  readonly #clientsMax: number;
  /** Those without a session and a good token, oldest first. By address, which a TLS socket shares with the one beneath. */
  readonly #strangers = new Map<string, Socket>();
  readonly #clients = new Set<Socket>();
  /** Clients that have asked nothing yet, oldest first. */
  readonly #unused = new Set<Socket>();
  /** Whoever has gone longest without finishing a request comes first. */
  readonly #held = new Map<Socket, number>();
  #heldBytes = 0;

  constructor(connectionsMax: number) {
    this.#strangersMax = Math.ceil(connectionsMax / 4);
    this.#clientsMax = connectionsMax - this.#strangersMax;
  }

  /** The oldest stranger makes way, so connections that are merely held open keep no server from its session. */
  enter(socket: Socket): void {
    for (const [oldest, stranger] of this.#strangers) {
      if (this.#strangers.size < this.#strangersMax) break;
      this.#strangers.delete(oldest);
      stranger.destroy();
    }
    const address = addressOf(socket);
    this.#strangers.get(address)?.destroy();
    this.#strangers.set(address, socket);
    socket.once('close', () => this.#strangers.get(address) === socket && this.#strangers.delete(address));
  }

  /** Whether a new session may begin. One that exists may always resume, since it gives up its old connection. */
  makeRoom(): boolean {
    for (const oldest of this.#unused) {
      if (this.#clients.size < this.#clientsMax) break;
      this.#forget(oldest);
      oldest.destroy();
    }
    return this.#clients.size < this.#clientsMax;
  }

  noteUse(socket: Socket): void {
    this.#unused.delete(socket);
  }

  admit(socket: Socket): void {
    if (socket.destroyed || this.#clients.has(socket)) return;
    this.#strangers.delete(addressOf(socket));
    this.#unused.add(socket);
    this.#clients.add(socket.once('close', () => this.#forget(socket)));
  }

  #forget(socket: Socket): void {
    this.#clients.delete(socket);
    this.#unused.delete(socket);
  }

  /** Sets how much waits on a socket's other end. Past the limit, those with more than their share are dropped. */
  hold(socket: Socket, bytes: number, hasMoved: boolean): void {
    this.#heldBytes += bytes - (this.#held.get(socket) ?? 0);
    if (bytes === 0 || hasMoved) this.#held.delete(socket);
    if (bytes > 0) this.#held.set(socket, bytes);
    if (this.#heldBytes <= HELD_BYTES_MAX) return;
    const shareBytes = HELD_BYTES_MAX / this.#held.size;
    for (const [holder, heldBytes] of this.#held) {
      if (heldBytes < shareBytes) continue;
      this.#held.delete(holder);
      this.#heldBytes -= heldBytes;
      holder.destroy();
      if (this.#heldBytes <= HELD_BYTES_MAX) return;
    }
  }
}

function addressOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
}
