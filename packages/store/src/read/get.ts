import { BlockBuilder, editEnd, rowLength, rowOf, rowStart } from '@walship/cells';
import type { ReadOptions } from '@walship/wire-protocol';
import { faultIn } from '../file/format.js';
import { filterSteps } from '../filter/work.js';
import type { Families } from '../row/families.js';
import type { RowEdits } from '../row/row-edits.js';
import type { Reader } from './reader.js';
import { RowView } from './row-view.js';

const BODY_BYTES_MAX = 4 * 1024 * 1024;
/** An answer ends after this much filtering, so that other requests get a turn. */
const FILTER_STEPS_MAX = 2 ** 20;
const BYTES_EXPECTED_PER_KEY_BYTE = 5;

/** `readerOf` gives the reader of an edit's row: null if the row is absent, and undefined to end the answer before it. */
export function getRows(
  readerOf: (edit: number) => Reader | null | undefined,
  keys: Buffer,
  options: ReadOptions,
  first: Reader,
): { rows: number; body: Buffer } {
  const views = new Map<Families, RowView>();
  const viewOf = (reader: Reader): RowView => {
    const view = views.get(reader.families) ?? new RowView(options, reader.families, reader.expiryClockMs());
    views.set(reader.families, view);
    return view;
  };
  let { families } = first;
  let view = viewOf(first);
  const out = new BlockBuilder(Math.min(BYTES_EXPECTED_PER_KEY_BYTE * keys.length, BODY_BYTES_MAX));
  let rows = 0;
  const stepsMax = filterSteps() + FILTER_STEPS_MAX;
  for (let edit = 0; edit < keys.length && out.length < BODY_BYTES_MAX; edit = editEnd(keys, edit), rows++) {
    const reader = readerOf(edit);
    if (reader === undefined || filterSteps() > stepsMax) break;
    if (reader) {
      if (reader.families !== families) [families, view] = [reader.families, viewOf(reader)];
      const start = rowStart(edit);
      const length = rowLength(keys, edit);
      let row: RowEdits;
      try {
        row = view.needsEveryEdit
          ? reader.everyEdit(keys, start, length)
          : reader.row(keys, start, length, view.onlyColumns);
      } catch (error) {
        // A damaged row also leads an answer of its own.
        if (rows > 0 && faultIn(error)) break;
        throw error;
      }
      // A large row leads an answer of its own, so that if it cannot be sent, it fails no other.
      if (rows > 0 && row.length > BODY_BYTES_MAX) break;
      if (view.write(row, { reversed: false, versions: options.versions ?? 1, counts: [] }, out)) continue;
    }
    out.beginEdit(rowOf(keys, edit));
    out.endEdit();
  }
  return { rows, body: out.finish() };
}
