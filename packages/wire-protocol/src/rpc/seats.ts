import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';

/** `wanted`, or fewer where that is more than `share` of the descriptors that the process may open. */
export function withinDescriptors(wanted: number, share: number): number {
  try {
    const limit = /^Max open files\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'));
    return limit ? Math.min(wanted, Math.floor(Number(limit[1]) * share)) : wanted;
  } catch {
    return wanted;
  }
}

interface Seat {
  readonly socket: Socket;
  isIdle?: () => boolean;
}

/**
 * Bounds one port's connections. A quarter are for strangers, who have yet to say who they are, and the oldest of those
 * makes way for a new one. So connections that are merely held open keep nobody out, and strangers unseat no caller.
 */
export class Seats {
  readonly #strangersMax: number;
  readonly #callersMax: number;
  /** By address, which a TLS socket shares with the one beneath it. Oldest first. */
  readonly #strangers = new Map<string, Seat>();
  readonly #callers = new Map<string, Seat>();

  constructor(connectionsMax: number) {
    this.#strangersMax = Math.ceil(connectionsMax / 4);
    this.#callersMax = connectionsMax - this.#strangersMax;
  }

  /** Takes a socket as it is accepted. */
  enter(socket: Socket): void {
    const address = addressOf(socket);
    if (this.#strangers.size >= this.#strangersMax) unseat(this.#strangers, () => true);
    // It was reset, and its owner has yet to read that.
    (this.#strangers.get(address) ?? this.#callers.get(address))?.socket.destroy();
    const seat = { socket };
    this.#strangers.set(address, seat);
    socket.once('close', () => {
      for (const seats of [this.#strangers, this.#callers]) if (seats.get(address) === seat) seats.delete(address);
    });
  }

  /** Seats a stranger, if need be in place of a caller for whom the server is doing nothing. False if there is none. */
  admit(socket: Socket, isIdle: () => boolean): boolean {
    const address = addressOf(socket);
    const seat = this.#strangers.get(address);
    if (!seat) return this.#callers.has(address);
    if (this.#callers.size >= this.#callersMax && !unseat(this.#callers, (each) => each.isIdle?.())) return false;
    seat.isIdle = isIdle;
    this.#strangers.delete(address);
    this.#callers.set(address, seat);
    return true;
  }

  close(): void {
    for (const { socket } of [...this.#strangers.values(), ...this.#callers.values()]) socket.destroy();
  }
}

function unseat(seats: Map<string, Seat>, mayGo: (seat: Seat) => boolean | undefined): boolean {
  for (const [address, seat] of seats) {
    if (!mayGo(seat)) continue;
    seats.delete(address);
    seat.socket.destroy();
    return true;
  }
  return false;
}

function addressOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
}
