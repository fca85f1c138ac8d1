import {
  cellEnd,
  cellTimestamp,
  compareBytes,
  compareRowToKey,
  editEnd,
  familyLength,
  familyStart,
  firstCell,
  NO_BYTES,
  qualifierLength,
  rowOf,
  valueLength,
  valueStart,
} from '@walship/cells';
import type { Page } from '@walship/hbase-client';
import { KeyValueCursor } from '@walship/hbase-protocol';

export interface RowDifference {
  readonly row: Buffer;
  readonly kind: 'ONLY_IN_WALSHIP' | 'ONLY_IN_HBASE' | 'CONTENT_DIFFERENT';
}

/** Walks two scans of the same keys side by side, and gives the number of rows that agree. */
export async function compareRows(
  ours: AsyncGenerator<Buffer, void>,
  theirs: AsyncGenerator<Page>,
  onDifference: (difference: RowDifference) => unknown,
): Promise<number> {
  let [block, edit, equalRows] = [NO_BYTES, 0, 0];
  /** Moves on to our next page. False at the end. */
  const refill = async (): Promise<boolean> => {
    [block, edit] = [(await ours.next()).value ?? NO_BYTES, 0];
    return block.length > 0;
  };
  /** Reports our rows before `row`, or all that are left. True if the next is that very row. */
  const passTo = async (row?: Buffer): Promise<boolean> => {
    for (; edit < block.length || (await refill()); edit = editEnd(block, edit)) {
      const order = row ? compareRowToKey(block, edit, row) : -1;
      if (order >= 0) return order === 0;
      await onDifference({ row: rowOf(block, edit), kind: 'ONLY_IN_WALSHIP' });
    }
    return false;
  };

  try {
    for await (const { cells } of theirs) {
      const cursor = new KeyValueCursor(cells);
      for (let hasCell = cursor.next(); hasCell; ) {
        const row = cells.subarray(cursor.rowStart, cursor.rowStart + cursor.rowLength);
        const isShared = (edit < block.length && compareRowToKey(block, edit, row) === 0) || (await passTo(row));
        let [cell, end, isEqual] = isShared ? [firstCell(block, edit), editEnd(block, edit), true] : [0, 0, false];
        do {
          isEqual &&= cell < end && isSameCell(block, edit, cell, cursor);
          if (isEqual) cell = cellEnd(block, cell);
          hasCell = cursor.next();
        } while (hasCell && !cursor.startsRow);
        if (isShared) edit = end;
        if (isEqual && cell === end) equalRows++;
        else await onDifference({ row, kind: isShared ? 'CONTENT_DIFFERENT' : 'ONLY_IN_HBASE' });
      }
    }
    await passTo();
    return equalRows;
  } finally {
    await ours.return();
  }
}

function isSameCell(block: Buffer, edit: number, cell: number, theirs: KeyValueCursor): boolean {
  const { bytes } = theirs;
  const [ourName, theirName] = [
    familyLength(block, cell) + qualifierLength(block, cell),
    theirs.familyLength + theirs.qualifierLength,
  ];
  return (
    cellTimestamp(block, edit, cell) === theirs.timestamp &&
    familyLength(block, cell) === theirs.familyLength &&
    compareBytes(block, familyStart(block, cell), ourName, bytes, theirs.familyStart, theirName) === 0 &&
    compareBytes(
      block,
      valueStart(block, cell),
      valueLength(block, cell),
      bytes,
      theirs.valueStart,
      theirs.valueLength,
    ) === 0
  );
}
