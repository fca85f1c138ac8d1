import { TIMER_MS_MAX, type WalshipError } from '@walship/base';
import { type CallOptions, checkCallOptions } from '../options.js';
import type { Interruption, RetryingCall } from './retrying-call.js';

/** A promise that a caller waits on, which a timeout, a signal or a close can end early. */
export class Call<T> {
  readonly promise: Promise<T>;
  isSettled = false;
  /** The work that it waits for now. */
  retrying: RetryingCall;
  // These belong to `OpenCalls`.
  owner: OpenCalls | undefined;
  previous: Call<unknown> | undefined;
  next: Call<unknown> | undefined;
  deadlineMs = Infinity;
  timer: NodeJS.Timeout | undefined;
  signal: AbortSignal | undefined;
  #resolve!: (value: never) => void;
  #reject!: (error: WalshipError) => void;

  constructor(retrying: RetryingCall) {
    this.retrying = retrying;
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  resolve(value: T): void {
    this.#settle();
    this.#resolve(value as never);
  }

  reject(error: WalshipError): void {
    this.#settle();
    this.#reject(error);
  }

  interrupt(interruption: Interruption): void {
    this.reject(this.retrying.interrupted(interruption));
  }

  #settle(): void {
    if (this.isSettled) return;
    this.isSettled = true;
    this.owner?.remove(this);
  }
}

/**
 * The calls in progress, oldest first. Those with the default timeout expire in that order, so they share one timer,
 * and those with the same signal share one listener.
 */
export class OpenCalls {
  readonly #timeoutMs: number;
  readonly #bySignal = new Map<AbortSignal, Set<Call<unknown>>>();
  readonly #idleWaiters: (() => void)[] = [];
  #first: Call<unknown> | undefined;
  #last: Call<unknown> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  /** Starts the call's clock. A signal that has aborted already settles it here. */
  add(call: Call<unknown>, options: CallOptions): void {
    checkCallOptions(options);
    const { signal, timeoutMs = this.#timeoutMs } = options;
    call.owner = this;
    call.previous = this.#last;
    if (this.#last) this.#last.next = call;
    else this.#first = call;
    this.#last = call;

    if (timeoutMs <= TIMER_MS_MAX && timeoutMs === this.#timeoutMs) {
      call.deadlineMs = performance.now() + timeoutMs;
      this.#timer ??= setTimeout(this.#expire, timeoutMs);
    } else if (timeoutMs <= TIMER_MS_MAX) {
      call.timer = setTimeout(() => call.interrupt(timedOut(timeoutMs)), timeoutMs);
    }
    if (signal?.aborted) call.interrupt(aborted(signal));
    else if (signal) this.#listen(call, signal);
  }

  remove(call: Call<unknown>): void {
    const { previous, next, signal, timer } = call;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    call.previous = call.next = undefined;
    if (timer) clearTimeout(timer);
    if (signal) this.#stopListening(call, signal);
    if (!this.#first && this.#idleWaiters.length > 0) for (const wake of this.#idleWaiters.splice(0)) wake();
  }

  /** Resolves once no call is open, and those that ended have had the chance to start their next step. */
  async drain(): Promise<void> {
    do {
      if (this.#first) await new Promise<void>((resolve) => this.#idleWaiters.push(resolve));
      await new Promise(setImmediate);
    } while (this.#first);
  }

  close(): void {
    clearTimeout(this.#timer);
    while (this.#first) this.#first.interrupt({ code: 'CLOSED', summary: 'The client was closed while' });
  }

  readonly #expire = (): void => {
    this.#timer = undefined;
    const nowMs = performance.now();
    for (let call = this.#first; call; ) {
      const { next, deadlineMs } = call;
      if (deadlineMs <= nowMs) {
        call.interrupt(timedOut(this.#timeoutMs));
      } else if (deadlineMs !== Infinity) {
        this.#timer = setTimeout(this.#expire, deadlineMs - nowMs);
        return;
      }
      call = next;
    }
  };

  readonly #onAbort = ({ target }: Event): void => {
    const signal = target as AbortSignal;
    for (const call of this.#bySignal.get(signal) ?? []) call.interrupt(aborted(signal));
  };

  #listen(call: Call<unknown>, signal: AbortSignal): void {
    call.signal = signal;
    if (this.#bySignal.get(signal)?.add(call)) return;
    this.#bySignal.set(signal, new Set([call]));
    signal.addEventListener('abort', this.#onAbort);
  }

  #stopListening(call: Call<unknown>, signal: AbortSignal): void {
    const calls = this.#bySignal.get(signal);
    calls?.delete(call);
    if (calls?.size) return;
    this.#bySignal.delete(signal);
    signal.removeEventListener('abort', this.#onAbort);
  }
}

function timedOut(timeoutMs: number): Interruption {
  return { code: 'TIMEOUT', summary: `Timed out after ${timeoutMs} ms` };
}

export function aborted({ reason }: AbortSignal): Interruption {
  return reason?.name === 'TimeoutError'
    ? { code: 'TIMEOUT', summary: 'Timed out', cause: reason }
    : { code: 'ABORTED', summary: 'Aborted while', cause: reason };
}
