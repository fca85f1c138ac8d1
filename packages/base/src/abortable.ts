import { setMaxListeners } from 'node:events';

type AbortListener = (reason: unknown) => void;

const listeners = new WeakMap<AbortSignal, Set<AbortListener>>();

/**
 * Calls `listener` when the signal aborts, until the returned function is called. All share one listener on the signal,
 * since Node's own are too slow to add and remove for every batch.
 */
export function onAbort(signal: AbortSignal, listener: AbortListener): () => void {
  const known = listeners.get(signal);
  const shared = known ?? new Set<AbortListener>();
  if (!known) {
    listeners.set(signal, shared);
    signal.addEventListener('abort', () => {
      for (const each of shared) each(signal.reason);
    });
  }
  shared.add(listener);
  return () => shared.delete(listener);
}

/** Settles as `work` does, or rejects as soon as the signal aborts. `work` itself goes on. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    work.then(resolve, reject).then(onAbort(signal, reject));
  });
}

/** Runs `work` with a signal that aborts after `ms`, and gives `undefined` if it had not settled by then. */
export async function within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const deadline = new AbortController();
  setMaxListeners(0, deadline.signal);
  const timer = setTimeout(() => deadline.abort(), ms);
  try {
    return await abortable(work(deadline.signal), deadline.signal);
  } catch (error) {
    if (deadline.signal.aborted) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
