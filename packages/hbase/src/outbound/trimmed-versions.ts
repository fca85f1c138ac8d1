import { CellType, editEnd, type TableSchema } from '@walship/cells';
import { cellsOf, isVersionDelete, type RowCell, reachOf } from './row-cell.js';

interface Column {
  readonly put: RowCell;
  readonly versionsMax: number;
  /** Rising timestamps. */
  readonly live: number[];
  trimmedThrough: number;
}

/**
 * A put past VERSIONS ends the oldest version here. HBase keeps that one until it compacts, and shows it again when a
 * newer version is deleted. So where a version was deleted from a full column, this gives a marker for all that is older
 * than the column then held.
 *
 * `history` is one row's stored edits, oldest first. `reaches` names the families and columns to look at.
 */
export function markersForTrimmed(history: Buffer, reaches: ReadonlySet<string>, schema: TableSchema): RowCell[] {
  const families = new Map(schema.families.map(({ name }) => [name, new Map<string, Column>()]));
  for (let edit = 0; edit < history.length; edit = editEnd(history, edit)) {
    for (const cell of cellsOf(history, edit)) {
      const columns = families.get(cell.family);
      if (!columns) continue;
      if (cell.type === CellType.put && !columns.has(cell.column)) {
        if (!reaches.has(cell.column) && !reaches.has(cell.family)) continue;
        const versionsMax = schema.families.find(({ name }) => name === cell.family)?.versions as number;
        columns.set(cell.column, { put: cell, versionsMax, live: [], trimmedThrough: -1 });
      }
      const reached = reachOf(cell) === cell.family ? columns.values() : [columns.get(cell.column)];
      for (const column of reached) if (column) apply(cell, column);
    }
  }
  return [...families.values()].flatMap((columns) =>
    [...columns.values()].flatMap(({ put, live, trimmedThrough }) => {
      // A later put may have been dated under the marker, and must stay.
      const timestamp = Math.min(trimmedThrough, (live[0] ?? Number.POSITIVE_INFINITY) - 1);
      return timestamp < 0 ? [] : { ...put, type: CellType.deleteColumn, timestamp };
    }),
  );
}

function apply({ type, timestamp }: RowCell, column: Column): void {
  const { live, versionsMax } = column;
  const upTo = live.findLastIndex((each) => each <= timestamp) + 1;
  const isHeld = live[upTo - 1] === timestamp;
  if (type === CellType.put) {
    if (!isHeld) live.splice(upTo, 0, timestamp);
    if (live.length > versionsMax) live.shift();
  } else if (!isVersionDelete(type)) {
    live.splice(0, upTo);
  } else if (isHeld) {
    if (live.length === versionsMax) column.trimmedThrough = Math.max(column.trimmedThrough, live[0] - 1);
    live.splice(upTo - 1, 1);
  }
}
