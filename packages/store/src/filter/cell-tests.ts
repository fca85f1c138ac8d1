import {
  compareBytes,
  familyLength,
  familyStart,
  qualifierLength,
  qualifierStart,
  valueLength,
  valueStart,
} from '@walship/cells';
import type { RowCell } from '../row/row-cells.js';
import { binaryComparison, type Comparison } from './comparison.js';

export type CellTest = (block: Buffer, cell: RowCell) => boolean;

export function onFamily({ holds }: Comparison): CellTest {
  return (block, { cell }) => holds(block, familyStart(block, cell), familyLength(block, cell));
}

export function onQualifier({ holds }: Comparison): CellTest {
  return (block, { cell }) => holds(block, qualifierStart(block, cell), qualifierLength(block, cell));
}

export function onValue({ holds }: Comparison): CellTest {
  return (block, { cell }) => holds(block, valueStart(block, cell), valueLength(block, cell));
}

export function inColumn(family: Buffer, qualifier: Buffer): CellTest {
  const hasFamily = onFamily(binaryComparison('=', family, false));
  return (block, cell) => compareQualifier(block, cell, qualifier) === 0 && hasFamily(block, cell);
}

/** Compares the first `lengthMax` bytes of the cell's qualifier with `key`. */
export function compareQualifier(block: Buffer, { cell }: RowCell, key: Buffer, lengthMax = 2 ** 30): number {
  const length = Math.min(qualifierLength(block, cell), lengthMax);
  return compareBytes(block, qualifierStart(block, cell), length, key, 0, key.length);
}
