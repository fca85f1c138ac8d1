import { compareBytes, hashBytes, readU32 } from '@walship/cells';
import type { KeyValueCursor } from '@walship/hbase-protocol';

/** How far before its row a cell's key starts, and the length of that key stands. */
const KEY_BEFORE_ROW = 2;
const KEY_LENGTH_BEFORE_ROW = 10;

/** Finds the cells of one log entry that have the same row, column, timestamp and type, with no string for each. */
export class KeyTable {
  /** Open addressing. A slot is a cell's `rowStart`, which is never 0. */
  #slots = new Int32Array(0);
  #mask = 0;

  reset(cellCount: number): void {
    const size = 1 << (33 - Math.clz32(cellCount));
    if (size > this.#slots.length) this.#slots = new Int32Array(size);
    else this.#slots.fill(0, 0, size);
    this.#mask = size - 1;
  }

  /** Gives the `rowStart` of the cell that this one replaces, or 0. */
  add({ bytes, rowStart, valueStart }: KeyValueCursor): number {
    const slots = this.#slots;
    const start = rowStart - KEY_BEFORE_ROW;
    const length = valueStart - start;
    let slot = hashBytes(bytes, start, length) & this.#mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & this.#mask) {
      const otherLength = readU32(bytes, slots[slot] - KEY_LENGTH_BEFORE_ROW);
      if (compareBytes(bytes, slots[slot] - KEY_BEFORE_ROW, otherLength, bytes, start, length) === 0) break;
    }
    const replaced = slots[slot];
    slots[slot] = rowStart;
    return replaced;
  }
}
