import { backoffMs, type Deferred, deferred, TIMER_MS_MAX } from '@walship/base';
import type { Session } from '../client/session.js';
import type { Watcher } from '../client/watches.js';
import { CoordError } from '../errors.js';

const RETRY_MS_MAX = 1000;

export interface ReconcilerOptions {
  /** Told of each failed pass, which is then retried. Failures after the end are not reported. */
  readonly onError: (error: unknown) => void;
  /** The longest time between passes, in case a hint was missed. Default 30 s. */
  readonly intervalMs?: number;
}

/**
 * Keeps something in step with stored state. A pass reads that state, handing `watcher` to its reads, and acts on it.
 * One runs at the start, when a watch fires, on reconnection and on an interval, until `close` or the session's end.
 * Passes never overlap, and any number of triggers during one cause one more.
 */
export class Reconciler {
  readonly #session: Session;
  readonly #reconcile: (watcher: Watcher) => Promise<void>;
  readonly #onError: (error: unknown) => void;
  readonly #intervalMs: number;
  #running: Promise<void> | undefined;
  #isWanted = false;
  /** Callers of `run` who wait for the next pass to begin and end. */
  #next: Deferred | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failureCount = 0;
  #endReason: unknown;

  constructor(session: Session, reconcile: (watcher: Watcher) => Promise<void>, options: ReconcilerOptions) {
    this.#session = session;
    this.#reconcile = reconcile;
    this.#onError = options.onError;
    this.#intervalMs = options.intervalMs ?? 30_000;
    session.on('connected', this.trigger);
    session.ended.addEventListener('abort', this.#onSessionEnd);
    if (session.ended.aborted) this.#onSessionEnd();
    this.trigger();
  }

  /** Asks for a pass. It never starts within this call. */
  readonly trigger = (): void => {
    if (this.#endReason) return;
    this.#isWanted = true;
    this.#running ??= this.#work();
  };

  /** Resolves after a pass that began after this call, and rejects if that pass throws. Not for use within a pass. */
  run(): Promise<void> {
    if (this.#endReason) return Promise.reject(this.#endReason);
    this.#next ??= deferred();
    this.trigger();
    return this.#next.promise;
  }

  /**
   * Starts no more passes and waits for the one under way, unless the session is or becomes disconnected: that pass
   * may then be stuck until the session is closed, which a caller does after this.
   */
  async close(): Promise<void> {
    this.#stop(new CoordError('CLOSED', 'The reconciler is closed.'));
    if (!this.#session.isConnected && !this.#session.ended.aborted) return;
    const { promise, resolve } = deferred();
    this.#session.once('disconnected', resolve);
    await Promise.race([this.#running, promise]);
    this.#session.off('disconnected', resolve);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  readonly #onSessionEnd = (): void => this.#stop(this.#session.ended.reason);

  async #work(): Promise<void> {
    clearTimeout(this.#timer);
    do {
      // Hints that arrive together share a pass, and a pass that triggers itself cannot starve the event loop.
      await new Promise(setImmediate);
      if (!this.#endReason) await this.#pass();
    } while (this.#isWanted && !this.#endReason);
    this.#running = undefined;
    if (this.#endReason) return;
    const waitMs =
      this.#failureCount > 0 ? backoffMs(this.#failureCount, { firstMs: 10, maxMs: RETRY_MS_MAX }) : Infinity;
    this.#timer = setTimeout(this.trigger, Math.min(waitMs, this.#intervalMs, TIMER_MS_MAX));
  }

  async #pass(): Promise<void> {
    const callers = this.#next;
    this.#next = undefined;
    this.#isWanted = false;
    try {
      await this.#reconcile(this.trigger);
      this.#failureCount = 0;
      callers?.resolve();
    } catch (error) {
      this.#failureCount++;
      callers?.reject(error);
      if (!this.#endReason) queueMicrotask(() => this.#onError(error));
    }
  }

  #stop(reason: unknown): void {
    this.#endReason ??= reason;
    clearTimeout(this.#timer);
    this.#session.off('connected', this.trigger);
    this.#session.ended.removeEventListener('abort', this.#onSessionEnd);
    this.#next?.reject(reason);
    this.#next = undefined;
  }
}
