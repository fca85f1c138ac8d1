import { AsyncLocalStorage } from 'node:async_hooks';
import type { Logger } from '@walship/base';
import { describeFailure } from '@walship/peers';

const LOG_INTERVAL_MS = 1000;

const owner = new AsyncLocalStorage<Logger>();
const loggedAtMs = new WeakMap<Logger, number>();

/**
 * Runs a sink's code. Whatever goes uncaught in it, or in a promise, timer or socket that it starts, is only logged.
 * Any other uncaught error ends the process as before.
 */
export function contained<T>(logger: Logger, work: () => T): T {
  if (!process.listeners('uncaughtException').includes(onUncaught)) process.on('uncaughtException', onUncaught);
  return owner.run(logger, work);
}

/** Node raises an unhandled rejection here too, in the context that its promise was made in. */
function onUncaught(error: unknown): void {
  const logger = owner.getStore();
  if (logger) logLeak(logger, error);
  else if (process.listenerCount('uncaughtException') === 1) {
    process.off('uncaughtException', onUncaught);
    process.nextTick(() => {
      throw error;
    });
  }
}

function logLeak(logger: Logger, error: unknown): void {
  if (performance.now() < (loggedAtMs.get(logger) ?? Number.NEGATIVE_INFINITY) + LOG_INTERVAL_MS) return;
  loggedAtMs.set(logger, performance.now());
  const message = 'The sink left an error uncaught. Have it await all that it starts.';
  logger.error({ error: describeFailure(error) }, message);
}
