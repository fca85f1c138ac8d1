import { WalshipError } from '@walship/base';

interface Waiter {
  readonly bytes: number;
  admit(): void;
}

/** Bounds the bytes that are being applied, and those that wait their turn, so that a flood leaves room for clients. */
export class ByteLimit {
  readonly #activeBytesMax: number;
  readonly #waitingBytesMax: number;
  readonly #waiters = new Set<Waiter>();
  #activeBytes = 0;
  #waitingBytes = 0;

  constructor(activeBytesMax: number, waitingBytesMax: number) {
    this.#activeBytesMax = activeBytesMax;
    this.#waitingBytesMax = waitingBytesMax;
  }

  /** First come, first served. Work whose caller has gone by its turn is not run, so retries do not pile up. */
  async run<T>(bytes: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (this.#activeBytes < this.#activeBytesMax) this.#activeBytes += bytes;
    else await this.#turn(bytes, signal);
    try {
      return await work();
    } finally {
      this.#activeBytes -= bytes;
      for (const waiter of this.#waiters) {
        if (this.#activeBytes >= this.#activeBytesMax) break;
        this.#activeBytes += waiter.bytes;
        waiter.admit();
      }
    }
  }

  #turn(bytes: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#waitingBytes >= this.#waitingBytesMax) {
      throw new WalshipError('BUSY', 'The receiving server is sent more than it can apply. Add servers if this lasts.');
    }
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiters.delete(waiter);
        this.#waitingBytes -= bytes;
        signal.removeEventListener('abort', leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      const waiter = { bytes, admit: leave };
      this.#waiters.add(waiter);
      this.#waitingBytes += bytes;
      signal.addEventListener('abort', leave);
    });
  }
}
