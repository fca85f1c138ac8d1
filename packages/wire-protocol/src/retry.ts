import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient } from './errors.js';

export interface BackoffOptions {
  readonly firstMs?: number;
  readonly maxMs?: number;
}

/** The one retry policy: pauses that double up to a cap, with jitter so that callers do not return in step. */
export class Backoff {
  readonly #firstMs: number;
  readonly #maxMs: number;
  #failures = 0;

  constructor({ firstMs = 5, maxMs = 250 }: BackoffOptions = {}) {
    this.#firstMs = firstMs;
    this.#maxMs = maxMs;
  }

  /** Rejects with the signal's reason once it aborts. */
  async wait(signal?: AbortSignal): Promise<void> {
    const pauseMs = Math.min(this.#maxMs, this.#firstMs * 2 ** this.#failures++);
    await sleep(pauseMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => signal?.throwIfAborted());
  }

  reset(): void {
    this.#failures = 0;
  }
}

export interface RetryOptions extends BackoffOptions {
  readonly signal?: AbortSignal;
  /** Which errors to try again after; by default the transient ones. */
  readonly when?: (error: unknown) => boolean;
}

/** Repeats an idempotent `attempt` until it succeeds, fails for good, or the signal aborts. */
export async function retry<T>(attempt: () => Promise<T>, options: RetryOptions = {}): Promise<T> {
  const { signal, when = isTransient } = options;
  let backoff: Backoff | undefined;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!when(error)) throw error;
    }
    backoff ??= new Backoff(options);
    await backoff.wait(signal);
  }
}
