import { editEnd, hashBytes, rowLength, rowStart } from '@walship/cells';

/** The rows of a block, as a set of hashes. It may find a shared row where there is none, and never misses one. */
export class RowHashes {
  /** Open addressing, at most half full. Zero marks a free slot. */
  readonly #slots: Int32Array;
  readonly #hashes: Int32Array;

  constructor(block: Buffer, edits: number) {
    const size = 2 ** (33 - Math.clz32(edits));
    const memory = new Int32Array(size + edits);
    this.#slots = memory.subarray(0, size);
    this.#hashes = memory.subarray(size);
    for (let index = 0, edit = 0; index < edits; index++, edit = editEnd(block, edit)) {
      const hash = hashBytes(block, rowStart(edit), rowLength(block, edit)) || 1;
      this.#hashes[index] = hash;
      this.#slots[this.#slotOf(hash)] = hash;
    }
  }

  overlaps(other: RowHashes): boolean {
    const hashes = this.#hashes;
    if (other.#hashes.length < hashes.length) return other.overlaps(this);
    for (let index = 0; index < hashes.length; index++) {
      if (other.#slots[other.#slotOf(hashes[index])] !== 0) return true;
    }
    return false;
  }

  /** The slot that holds `hash`, or the free one where it belongs. */
  #slotOf(hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = hash & mask;
    while (slots[slot] !== 0 && slots[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }
}
