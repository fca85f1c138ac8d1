import { FRAME_HEADER_BYTES, frameOffset, frameRecordBytes } from './format.js';
import { comparePositions, type LogPosition } from './position.js';
import type { LogBatch } from './reader.js';

/** What the objects around a group cost, roughly, so that tiny groups are bounded too. */
const OBJECT_BYTES = 512;

/** A synced group, as it is in the file. */
interface KeptGroup {
  readonly frames: Buffer;
  readonly end: LogPosition;
  readonly heldBytes: number;
}

/** The newest synced records, within a bound on the memory that they hold. */
export class MemoryTail {
  readonly #bytesMax: number;
  /** Keyed by consecutive numbers from `#oldest`: a queue that can be searched by halves. */
  readonly #groups = new Map<number, KeptGroup>();
  #oldest = 0;
  #heldBytes = 0;
  /** Every synced record after this position is here. */
  #start: LogPosition;

  constructor(bytesMax: number, start: LogPosition) {
    this.#bytesMax = bytesMax;
    this.#start = start;
  }

  hasRoomFor(frameBytes: number): boolean {
    return frameBytes < this.#bytesMax;
  }

  /** A group that was not joined into one buffer is left to the disk, and with it all earlier ones. */
  add(buffers: readonly Uint8Array[], end: LogPosition): void {
    const frames = buffers[0] as Buffer;
    // Small groups share the slabs of Node's pool, and each keeps its whole slab alive.
    const isShared = frames.buffer === this.#groups.get(this.#oldest + this.#groups.size - 1)?.frames.buffer;
    const pinnedBytes = isShared ? 0 : frames.buffer.byteLength;
    const heldBytes = OBJECT_BYTES + (buffers.length === 1 ? pinnedBytes : this.#bytesMax);
    this.#groups.set(this.#oldest + this.#groups.size, { frames, end, heldBytes });
    this.#heldBytes += heldBytes;
    while (this.#heldBytes > this.#bytesMax) {
      const evicted = this.#groups.get(this.#oldest) as KeptGroup;
      this.#groups.delete(this.#oldest++);
      this.#heldBytes -= evicted.heldBytes;
      this.#start = evicted.end;
    }
  }

  /** The records of one file that follow `from`, or `undefined` if they have to come from the disk. */
  read(from: LogPosition, bytesMax: number, logEnd: LogPosition): LogBatch | undefined {
    if (comparePositions(from, this.#start) < 0) return undefined;
    let index = this.#firstEndingAfter(from);
    let group = this.#groups.get(index);
    if (!group) return { records: [], end: logEnd };
    const { file } = group.end;
    let offset = group.end.offset - group.frames.length;
    const start = file === from.file ? frameOffset(from.offset) : offset;
    const records: Buffer[] = [];
    for (; group?.end.file === file; group = this.#groups.get(++index)) {
      const { frames, end } = group;
      const base = end.offset - frames.length;
      while (offset < end.offset) {
        const next = offset + FRAME_HEADER_BYTES + frameRecordBytes(frames, offset - base);
        if (offset >= start) {
          if (records.length > 0 && next - start > bytesMax) return { records, end: { file, offset } };
          records.push(frames.subarray(offset - base + FRAME_HEADER_BYTES, next - base));
        } else if (next > start) {
          // Not a record's boundary. Reading the file reports that.
          return undefined;
        }
        offset = next;
      }
    }
    return { records, end: { file, offset } };
  }

  #firstEndingAfter(position: LogPosition): number {
    let low = this.#oldest;
    let high = low + this.#groups.size;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (comparePositions((this.#groups.get(middle) as KeptGroup).end, position) > 0) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
