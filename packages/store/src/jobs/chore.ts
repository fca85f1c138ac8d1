import { Backoff, type Deferred, messageOf } from '@walship/base';

/** Background work that runs one step at a time while it has any, and backs off after a failure. */
export class Chore {
  /** Why its last step failed, if it did. */
  failure: string | undefined;
  readonly #isDue: () => boolean;
  readonly #step: () => Promise<void>;
  readonly #onError: (error: unknown) => void;
  readonly #signal: AbortSignal;
  #running: Promise<void> | undefined;

  /** `takeWaiters` hands over those who wait for the work. They are rejected when a step fails, and when it stops. */
  constructor(
    isDue: () => boolean,
    step: () => Promise<void>,
    takeWaiters: () => readonly Deferred[],
    onError: (error: unknown) => void,
    signal: AbortSignal,
  ) {
    this.#isDue = isDue;
    this.#step = step;
    const rejectWaiters = (error: unknown): void => {
      for (const waiter of takeWaiters()) waiter.reject(error);
    };
    this.#onError = (error) => {
      rejectWaiters(error);
      onError(error);
    };
    this.#signal = signal;
    signal.addEventListener('abort', () => rejectWaiters(signal.reason));
  }

  wake(): void {
    if (this.#running || this.#signal.aborted || !this.#isDue()) return;
    // Begins after the caller's own work, which may be adding a batch to several stores.
    this.#running = Promise.resolve().then(() => this.#run());
  }

  async stopped(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    const backoff = new Backoff({ firstMs: 50, maxMs: 10_000 });
    while (!this.#signal.aborted && this.#isDue()) {
      try {
        await this.#step();
        this.failure = undefined;
        backoff.reset();
      } catch (error) {
        if (this.#signal.aborted) break;
        this.failure = messageOf(error);
        this.#onError(error);
        await backoff.pause(this.#signal);
      }
    }
    if (!this.#signal.aborted) this.failure = undefined;
    this.#running = undefined;
  }
}
