export * from './block-builder.js';
export * from './bytes.js';
export * from './cell.js';
export * from './cell-block.js';
export * from './durations.js';
export * from './envelope.js';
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
export * from './hbase-stamp.js';
export * from './inspect-block.js';
export * from './keep-families.js';
export * from './key-range.js';
export * from './limits.js';
export * from './log-marks.js';
export * from './log-record.js';
export * from './logger.js';
export * from './messages/contact.js';
export * from './messages/data.js';
export * from './messages/master.js';
export * from './messages/methods.js';
export * from './messages/regions.js';
export * from './messages/replication.js';
export * from './messages/scrub.js';
export * from './messages/verify.js';
export * from './mutex.js';
export * from './refill-source.js';
export type { Place } from './restriction-table.js';
export * from './restrictions.js';
export * from './retry.js';
export * from './rpc/buffer-budget.js';
export type { RpcLimits } from './rpc/capacity.js';
export * from './rpc/connection.js';
export * from './rpc/credential.js';
export * from './rpc/dial.js';
export * from './rpc/gate.js';
export { staysOnMachine } from './rpc/opening.js';
export * from './rpc/seats.js';
export * from './rpc/server.js';
export * from './schema.js';
export * from './server-name.js';
export * from './shell-word.js';
export * from './stamp.js';
export * from './words.js';
