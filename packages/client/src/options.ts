import { WalshipError } from '@walship/base';

export interface CallOptions {
  /** Aborting it rejects the call with `ABORTED`. */
  readonly signal?: AbortSignal;
  /** Covers every retry of the call. `Infinity` waits without end. */
  readonly timeoutMs?: number;
}

export const CALL_KEYS = ['signal', 'timeoutMs'] as const;
export const NO_OPTIONS = Object.freeze({});

export function badRequest(message: string): WalshipError {
  return new WalshipError('BAD_REQUEST', message);
}

/** A wrong value, in few enough words for an error's one line. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value ? `an instance of ${value.constructor?.name ?? 'Object'}` : String(value);
}

/** Whether its keys are its content, unlike an array, a `Map` or a `Buffer`. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !(Symbol.iterator in value);
}

export function checkKeys(value: object, known: readonly string[], what: string): void {
  if (!isRecord(value)) throw badRequest(`Expected an object for ${what}, not ${shown(value)}.`);
  for (const key in value) {
    if (!known.includes(key)) throw badRequest(`Unknown key '${key}' in ${what}. The keys are ${known.join(', ')}.`);
  }
}

export function checkOptions(options: object, known: readonly string[], method: string): void {
  if (options === NO_OPTIONS) return;
  if (options instanceof AbortSignal) throw badRequest(`Give ${method} its signal as { signal }.`);
  checkKeys(options, known, `the options of ${method}`);
}

export function checkWhole(value: number | undefined, name: string, least: number): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= least)) return;
  throw badRequest(`${name} is a whole number of at least ${least}, not ${shown(value)}.`);
}

export function checkFlag(value: boolean | undefined, name: string): void {
  if (value === undefined || typeof value === 'boolean') return;
  throw badRequest(`${name} is true or false, not ${shown(value)}.`);
}

export function checkDuration(value: number | undefined, name: string): void {
  if (value === undefined || (typeof value === 'number' && value > 0)) return;
  throw badRequest(`${name} is a positive number of milliseconds, not ${shown(value)}.`);
}

export function checkCallOptions({ signal, timeoutMs }: CallOptions): void {
  checkDuration(timeoutMs, 'timeoutMs');
  if (signal === undefined || typeof signal?.addEventListener === 'function') return;
  throw badRequest(`signal is an AbortSignal, not ${shown(signal)}.`);
}
