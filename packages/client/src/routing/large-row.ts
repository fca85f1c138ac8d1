import { isWalshipError, WalshipError } from '@walship/base';
import { FRAME_BYTES_MAX, printable } from '@walship/cells';

const KEY_BYTES_SHOWN = 200;

/** Whether a read's answer outgrew a message. A server puts a large row first in its answer, so that row is why. */
export function isAnswerTooLarge(error: unknown): boolean {
  return isWalshipError(error, 'TOO_LARGE') && error.kind === 'fatal';
}

export function rowTooLarge(table: string, key: Buffer, cause: unknown): WalshipError {
  const row = `Row '${printable(key.subarray(0, KEY_BYTES_SHOWN))}' of table ${table}`;
  const limit = `${FRAME_BYTES_MAX / 2 ** 20} MiB`;
  const advice = 'Read fewer of its columns or versions at a time, as with ColumnPaginationFilter.';
  return new WalshipError('TOO_LARGE', `${row} is over the ${limit} that one read can return. ${advice}`, { cause });
}
