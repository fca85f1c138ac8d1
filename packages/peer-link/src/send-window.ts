import { onAbort } from '@walship/base';

export interface WindowLimits {
  readonly batchesMax: number;
  readonly bytesMax: number;
}

/** The room for one batch. */
export interface Place {
  readonly isParked: boolean;
  bytes: number;
}

interface Waiter {
  readonly isParked: boolean;
  wake(): void;
}

/**
 * The batches that one peer may have in memory. Its cursors take turns, first come, first served, except that parked
 * tables get half the places at most: a peer may take long to refuse them.
 */
export class SendWindow {
  readonly #limits: () => WindowLimits;
  readonly #places = new Set<Place>();
  readonly #waiters = new Set<Waiter>();

  constructor(limits: () => WindowLimits) {
    this.#limits = limits;
  }

  /** The caller sets the place's `bytes` once it has read, so one huge record takes the room of several batches. */
  async enter(isParked: boolean, signal: AbortSignal): Promise<Place> {
    signal.throwIfAborted();
    const place = this.enterNow(isParked);
    if (place) return place;
    return new Promise((resolve, reject) => {
      const wake = (): void => {
        this.#waiters.delete(waiter);
        stopListening();
        if (signal.aborted) reject(signal.reason);
        else resolve(this.#take(isParked));
      };
      const waiter = { isParked, wake };
      this.#waiters.add(waiter);
      const stopListening = onAbort(signal, wake);
    });
  }

  /** Undefined if it would have to wait. */
  enterNow(isParked: boolean): Place | undefined {
    return this.#hasRoom(isParked) ? this.#take(isParked) : undefined;
  }

  leave(place: Place): void {
    this.#places.delete(place);
    for (const { isParked, wake } of this.#waiters) if (this.#hasRoom(isParked)) wake();
  }

  #take(isParked: boolean): Place {
    const place = { isParked, bytes: 0 };
    this.#places.add(place);
    return place;
  }

  #hasRoom(isParked: boolean): boolean {
    if (this.#places.size === 0) return true;
    const { batchesMax, bytesMax } = this.#limits();
    let bytes = 0;
    let parked = 0;
    for (const place of this.#places) {
      bytes += place.bytes;
      if (place.isParked) parked++;
    }
    return this.#places.size < batchesMax && bytes < bytesMax && (!isParked || parked < batchesMax / 2);
  }
}
