import { intersectRanges, type KeyRange } from '@walship/cells';
import { EditCursor } from '../cursor.js';
import type { SoughtKey } from '../keys.js';
import type { Families } from '../row/families.js';
import { checkedEditEnd, faultIn, isPlainFrame, TRAILER_BYTES, unpackFrame } from './format.js';
import type { FrameIndex } from './frame-index.js';
import { ReadBuffer, WINDOW_BYTES } from './read-buffer.js';
import type { StoreFile } from './store-file.js';

/** What a cursor reads into, by turns. */
export type Windows = readonly [ReadBuffer, ReadBuffer];

export function newWindows(): Windows {
  return [new ReadBuffer(), new ReadBuffer()];
}

export class FileCursor extends EditCursor {
  readonly #file: StoreFile;
  readonly #step: number;
  /** The rows that its user wants. It may pass their end, and damage that it meets there is no failure. */
  readonly #wanted: KeyRange;
  /** Whether what was plain when the file was written still is. */
  readonly #trustsPlain: boolean;
  #segment = 0;
  #entry = 0;
  #entries = 0;
  #blockOffset = 0;
  /** Holds the file's bytes from `#windowStart` to `#windowEnd`: whole blocks, already checked. */
  #window: ReadBuffer;
  #otherWindow: ReadBuffer;
  #windowStart = 0;
  #windowEnd = 0;
  /** Grows as a scan goes on, so that a short one reads little. */
  #aheadBytes = 0;
  /** Forwards: where the next edit starts, and where the block ends. Backwards: the edits still to come. */
  #nextEdit = 0;
  #end = 0;
  readonly #waiting: number[] = [];

  constructor(file: StoreFile, families: Families, reversed: boolean, windows: Windows, wanted: KeyRange) {
    super();
    this.#file = file;
    this.#wanted = wanted;
    this.#step = reversed ? -1 : 1;
    this.#trustsPlain = !families.hasTtl && file.summary.families.every((name) => families.indexOf(name) >= 0);
    this.#window = windows[0];
    this.#otherWindow = windows[1];
  }

  seek(key: SoughtKey): boolean {
    const { root } = this.#file;
    const reversed = this.#step < 0;
    const segment = reversed && key.length === 0 ? root.count : root.find(key);
    const isPastEnd = segment === root.count;
    if (root.count === 0 || (isPastEnd && !reversed)) return false;
    this.#segment = isPastEnd ? segment - 1 : segment;
    this.#aheadBytes = 0;
    try {
      const index = this.#file.segment(this.#segment);
      this.#entry = isPastEnd ? index.count - 1 : index.find(key);
      this.#load(index);
    } catch (error) {
      return this.#endAt(error);
    }
    while (this.next()) if (isPastEnd || key.orderOf(this.words, this.edit) < 0 === reversed) return true;
    return false;
  }

  next(): boolean {
    if (this.#step < 0)
      return (this.#waiting.length > 0 || this.#nextBlock()) && this.arrive(this.#waiting.pop() as number);
    if (this.#nextEdit === this.#end && !this.#nextBlock()) return false;
    const edit = this.#nextEdit;
    this.#nextEdit = this.#endOf(edit);
    return this.arrive(edit);
  }

  #nextBlock(): boolean {
    this.#entry += this.#step;
    const isInSegment = this.#entry >= 0 && this.#entry < this.#entries;
    if (!isInSegment) this.#segment += this.#step;
    if (this.#segment < 0 || this.#segment === this.#file.root.count) return false;
    try {
      const index = this.#file.segment(this.#segment);
      if (!isInSegment) this.#entry = this.#step < 0 ? index.count - 1 : 0;
      this.#load(index);
    } catch (error) {
      return this.#endAt(error);
    }
    return true;
  }

  #endAt(error: unknown): false {
    const fault = faultIn(error);
    if (!fault || intersectRanges(this.#file.extentOf(fault), this.#wanted)) throw error;
    return false;
  }

  #load(index: FrameIndex): void {
    const offset = index.offset(this.#entry);
    const length = index.length(this.#entry);
    this.#entries = index.count;
    this.#blockOffset = offset;
    if (offset < this.#windowStart || offset + length > this.#windowEnd) this.#fillWindow(index, offset, length);
    const start = (offset - this.#windowStart) | 0;
    const frames = this.#window.bytes;
    const unpacked = unpackFrame(frames, start, start + length, this.#file.path, offset);
    const { bytes, words } = unpacked ? new ReadBuffer(unpacked) : this.#window;
    this.block = bytes;
    this.words = words;
    this.isPlain = this.#trustsPlain && isPlainFrame(frames, start + length);
    this.#nextEdit = unpacked ? 0 : start;
    this.#end = unpacked ? unpacked.length : start + length - TRAILER_BYTES;
    if (this.#step > 0) return;
    this.#waiting.length = 0;
    for (let edit = this.#nextEdit; edit < this.#end; edit = this.#endOf(edit)) this.#waiting.push(edit);
  }

  #endOf(edit: number): number {
    return checkedEditEnd(this.block, edit, this.#end, this.#file.path, this.#blockOffset);
  }

  #fillWindow(index: FrameIndex, offset: number, length: number): void {
    let bytes = length;
    for (let entry = this.#entry + this.#step; entry >= 0 && entry < index.count; entry += this.#step) {
      if (bytes + index.length(entry) > this.#aheadBytes) break;
      bytes += index.length(entry);
    }
    const window = this.#otherWindow.fitting(bytes);
    let start = this.#step < 0 ? offset + length - bytes : offset;
    if (!this.#file.readFrames(window.bytes, 0, start, bytes)) {
      // Damage fails only a scan that gets to it.
      [start, bytes] = [offset, length];
      this.#file.readFrame(window.bytes, 0, start, bytes);
    }
    this.#otherWindow = this.#window;
    this.#window = window;
    this.#windowStart = start;
    this.#windowEnd = start + bytes;
    this.#aheadBytes = Math.min(2 * Math.max(bytes, this.#aheadBytes) + 512, WINDOW_BYTES);
  }
}
