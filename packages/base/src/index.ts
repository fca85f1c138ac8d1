export { abortable, onAbort, within } from './abortable.js';
export { type Deferred, deferred } from './deferred.js';
export {
  type ErrorCode,
  type ErrorDetails,
  type ErrorKind,
  type FileFault,
  fromWireError,
  isTransient,
  isWalshipError,
  messageOf,
  refuse,
  shown,
  toWireError,
  WalshipError,
  type WireError,
} from './errors.js';
export { counted, formatBytes, formatCount, formatDuration, formatTable, inert } from './format.js';
export { withoutRepeats } from './log-repeats.js';
export type { Logger } from './logger.js';
export { Mutex } from './mutex.js';
export { ReserveFile } from './reserve-file.js';
export { Backoff, backoffMs, retry } from './retry.js';
export { codeOf, oneLine, SetupError, type SetupErrorCode } from './setup-error.js';
export { shellWord } from './shell-word.js';
export { syncAncestors, syncFolder, syncWayTo } from './sync-folder.js';
export { TIMER_MS_MAX } from './timers.js';
