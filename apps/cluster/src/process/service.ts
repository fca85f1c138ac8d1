import { codeOf, inert, oneLine } from '@walship/base';
import { exitCodeOf } from './exit-code.js';
import { type ChildMessage, type Order, SUPERVISED } from './messages.js';

export interface Service {
  /** The words of the `ready` line. */
  readonly details: readonly string[];
  stop(): Promise<void>;
}

const isSupervised = process.env[SUPERVISED] !== undefined && process.send !== undefined;

/** Ends this process with one line that says why. */
export function exitWith(error: unknown): void {
  const exit = (): never => process.exit(exitCodeOf(error));
  if (isSupervised) tell({ type: 'failed', message: oneLine(error), code: codeOf(error) }, exit);
  else process.stderr.write(`walship: ${inert(oneLine(error))}\n`, exit);
}

/**
 * Runs this process as a service: says `ready` once `start` resolves, and stops it cleanly on SIGINT or SIGTERM.
 * Every step of a start survives a crash, so a signal that comes earlier just exits.
 */
export async function runService(start: () => Promise<Service>): Promise<void> {
  let service: Service | undefined;
  let isStopping = false;
  // One Ctrl-C arrives twice under npm, so a repeat must mean nothing.
  const stop = (): void => {
    if (isStopping) return;
    isStopping = true;
    Promise.resolve(service?.stop()).then(() => process.exit(0), exitWith);
  };
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, isSupervised ? () => tell({ type: 'signalled' }) : stop);
  }
  if (process.send) {
    // The channel closes however the parent dies.
    process.on('disconnect', () => process.exit(1));
    if (!process.connected) process.exit(1);
  }
  if (isSupervised) {
    await new Promise<void>((begin) => process.on('message', (order: Order) => (order === 'start' ? begin() : stop())));
  }

  service = await start();
  if (isSupervised) tell({ type: 'ready', details: service.details });
  else console.log(['ready', ...service.details].join(' '));
}

function tell(message: ChildMessage, then = (): void => {}): void {
  process.send?.(message, undefined, undefined, then);
}
