import { CellType, compareStamps } from '@walship/cells';
import type { EditRecord } from '@walship/wire-protocol';
import { cellsOf, isVersionDelete, type RowCell, reachOf } from './row-cell.js';

export interface LoggedEdit {
  readonly record: EditRecord;
  readonly edit: number;
}

export interface OutgoingCell extends RowCell {
  readonly record: EditRecord;
}

/**
 * One row's edits as cells that HBase may apply in any order. Of two puts at one timestamp it keeps whichever it applies
 * last, so only the later is sent. A put that is deleted is left out, lest a major compaction there come between the two.
 */
export function netEffect(edits: readonly LoggedEdit[]): OutgoingCell[] {
  const kept: OutgoingCell[] = [];
  /** By family or column, what later edits have settled: all up to a timestamp, and single versions. */
  const overriddenThrough = new Map<string, number>();
  const overriddenVersions = new Set<string>();
  const isSettled = (reach: string, timestamp: number): boolean =>
    timestamp <= (overriddenThrough.get(reach) ?? -1) || overriddenVersions.has(`${timestamp} ${reach}`);

  const inStampOrder = edits.toSorted((a, b) => compareStamps(a.record.block, a.edit, b.record.block, b.edit));
  for (const { record, edit } of inStampOrder.reverse()) {
    const cells = cellsOf(record.block, edit);
    const ownPuts = cells[0]?.type === CellType.put ? undefined : new Set<string>();
    for (const cell of cells.reverse()) {
      const { type, timestamp, family, column } = cell;
      const reach = reachOf(cell);
      if (type === CellType.put) {
        ownPuts?.add(`${timestamp} ${family}`).add(`${timestamp} ${column}`);
        if (isSettled(family, timestamp) || isSettled(column, timestamp)) continue;
      }
      if (type === CellType.put || isVersionDelete(type)) overriddenVersions.add(`${timestamp} ${reach}`);
      else overriddenThrough.set(reach, Math.max(timestamp, overriddenThrough.get(reach) ?? -1));

      // An edit's puts outlive its own markers, which in HBase would hide them.
      const hidesOwnPut = type !== CellType.put && ownPuts?.has(`${timestamp} ${reach}`);
      if (!hidesOwnPut || type === CellType.deleteFamilyVersion) kept.push({ ...cell, record });
      else if (type !== CellType.deleteVersion && timestamp > 0)
        kept.push({ ...cell, record, timestamp: timestamp - 1 });
    }
  }
  return kept;
}
