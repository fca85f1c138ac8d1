import type { Hole, Store } from '@walship/store';
import {
  editEnd,
  editTimestamp,
  isWalshipError,
  type KeyRange,
  keyAfter,
  NO_BYTES,
  rowOf,
} from '@walship/wire-protocol';

const ROWS_EACH_SIDE = 8;

/**
 * Rows on both sides of the damage that can still be read. Nobody can say what the damaged bytes held, but a source
 * that lacks their neighbours is no full copy: it may have been emptied, or never have been sent this cluster's writes.
 */
export function witnessesOf(store: Store, hole: Hole, family: string): Buffer[] {
  return [
    ...(hole.start.length > 0 ? rowsIn(store, { start: NO_BYTES, stop: hole.start }, true, family) : []),
    ...(hole.stop.length > 0 ? rowsIn(store, { start: hole.stop, stop: NO_BYTES }, false, family) : []),
  ].flatMap(({ row, stampMs }) => (stampMs <= hole.newestMs ? [row] : []));
}

/** A witness may have been deleted, or have expired, while the source was read. */
export function isStillThere(store: Store, row: Buffer, family: string): boolean {
  return rowsIn(store, { start: row, stop: keyAfter(row) }, false, family).length > 0;
}

function rowsIn(store: Store, range: KeyRange, reversed: boolean, family: string): { row: Buffer; stampMs: number }[] {
  const rows: { row: Buffer; stampMs: number }[] = [];
  try {
    const options = { columns: [{ family }], keysOnly: true };
    const { body } = store.scan({ ...range, reversed, rowsMax: ROWS_EACH_SIDE, options });
    for (let edit = 0; edit < body.length; edit = editEnd(body, edit)) {
      rows.push({ row: rowOf(body, edit), stampMs: editTimestamp(body, edit) });
    }
  } catch (error) {
    // More damage may lie right beside it.
    if (!isWalshipError(error, 'CORRUPT')) throw error;
  }
  return rows;
}
