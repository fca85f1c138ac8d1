import { type KeyRange, readU32, wordsOf } from '@walship/wire-protocol';
import type { Disk } from '../disk.js';
import { SoughtKey } from '../keys.js';
import type { RowEdits } from '../row/row-edits.js';
import { bloomMayHold, isBloomSize } from './bloom.js';
import {
  areFramesIntact,
  checkedEditEnd,
  corrupt,
  type Description,
  descriptionIn,
  FOOTER_BYTES,
  MAGIC,
  TRAILER_BYTES,
  tooNew,
  unpackFrame,
  VERSION,
} from './format.js';
import { FrameIndex, INDEX_HEADER_BYTES } from './frame-index.js';
import type { IndexCache } from './index-cache.js';
import { Window } from './window.js';

/** For each segment, its place in the cache: the lap, where its index starts, and its Bloom filter's start and end. */
const [LAP, START, BLOOM_START, BLOOM_END, SLOT_LENGTH] = [0, 1, 2, 3, 4];

// Reads are synchronous, so all files share these.
const getWindow = new Window();
const blocks = new FrameIndex();
const bound = new SoughtKey();

/** An open store file. Only its root index stays in memory; reads go through the page cache. */
export class StoreFile {
  readonly path: string;
  readonly summary: Description;
  readonly root = new FrameIndex();
  readonly #disk: Disk;
  readonly #fd: number;
  readonly #cache: IndexCache;
  readonly #slots: Int32Array;

  constructor(disk: Disk, path: string, cache: IndexCache) {
    this.path = path;
    this.#disk = disk;
    this.#cache = cache;
    this.#fd = disk.openSync(path, 'r');
    try {
      const footerStart = disk.fstatSync(this.#fd).size - FOOTER_BYTES;
      if (footerStart < 0) throw corrupt(path, 0, 'it is cut short');
      const footer = Buffer.alloc(FOOTER_BYTES);
      this.read(footer, 0, footerStart, FOOTER_BYTES);
      const descriptionStart = footerStart - readU32(footer, 4);
      const rootStart = descriptionStart - readU32(footer, 0);
      const version = readU32(footer, 17);
      const isOurs = readU32(footer, 13) === MAGIC;
      if (isOurs && version > VERSION) throw tooNew(path, `format version ${version}`);
      const isValid = isOurs && version === VERSION && areFramesIntact(footer, 0, 13) && rootStart >= 0;
      if (!isValid) throw corrupt(path, footerStart, 'its footer is not valid');
      const description = descriptionIn(this.#readPayload(descriptionStart, footerStart - descriptionStart));
      if (!description) throw corrupt(path, descriptionStart, 'its description is not valid');
      this.summary = description;
      const root = this.#readPayload(rootStart, descriptionStart - rootStart);
      if (root.length < INDEX_HEADER_BYTES || !this.root.open(wordsOf(root), 0).isSound(root.length, rootStart)) {
        throw corrupt(path, rootStart, 'its root index is not valid');
      }
      this.#slots = new Int32Array(this.root.count * SLOT_LENGTH);
    } catch (error) {
      disk.closeSync(this.#fd);
      throw error;
    }
  }

  /** A segment's index of blocks, which lasts until the next read of any file. */
  segment(segment: number): FrameIndex {
    const slot = this.#load(segment);
    return blocks.open(this.#cache.words, this.#slots[slot + START]);
  }

  /** Adds the row's edits to `into`. */
  gather(row: SoughtKey, hash: number, into: RowEdits): void {
    const segment = this.root.find(row);
    if (segment === this.root.count) return;
    const slot = this.#load(segment);
    if (bloomMayHold(this.#cache.bytes, this.#slots[slot + BLOOM_START], this.#slots[slot + BLOOM_END], hash)) {
      this.#gatherFrom(segment, row, into);
    }
  }

  /** To the nearest block. */
  bytesWithin({ start, stop }: KeyRange): number {
    if (this.liesWithin({ start, stop })) return this.#dataBytes;
    const end = stop.length === 0 ? this.#dataBytes : this.#offsetOf(stop);
    return end - (start.length === 0 ? 0 : this.#offsetOf(start));
  }

  liesWithin({ start, stop }: KeyRange): boolean {
    if (this.root.count === 0) return true;
    const endsBeforeStop = stop.length === 0 || this.root.find(bound.set(stop)) === this.root.count;
    return endsBeforeStop && this.summary.firstRow.compare(start) >= 0;
  }

  /** Reads `length` bytes from `offset` to `at` of `target`. */
  read(target: Buffer, at: number, offset: number, length: number): void {
    for (let filled = 0; filled < length; ) {
      const read = this.#disk.readSync(this.#fd, target, at + filled, length - filled, offset + filled);
      if (read === 0) throw corrupt(this.path, offset + filled, 'it is cut short');
      filled += read;
    }
  }

  /** As `read`, and checks the frame. */
  readFrame(target: Buffer, at: number, offset: number, length: number): void {
    this.read(target, at, offset, length);
    if (!areFramesIntact(target, at, at + length)) throw corrupt(this.path, offset, 'its checksum does not match');
  }

  close(): void {
    this.#disk.closeSync(this.#fd);
  }

  get #dataBytes(): number {
    const last = this.root.count - 1;
    return last < 0 ? 0 : this.root.offset(last) + this.root.length(last);
  }

  /** Where the first block that reaches `key` starts. */
  #offsetOf(key: Buffer): number {
    const segment = this.root.find(bound.set(key));
    if (segment === this.root.count) return this.#dataBytes;
    const index = this.segment(segment);
    return index.offset(index.find(bound));
  }

  /** Brings a segment's index and filter into the cache, and returns its slot. */
  #load(segment: number): number {
    const slot = segment * SLOT_LENGTH;
    if (!this.#cache.holds(this.#slots[slot + LAP], this.#slots[slot + START])) this.#fill(segment, slot);
    return slot;
  }

  #fill(segment: number, slot: number): void {
    const cache = this.#cache;
    const length = this.root.length(segment);
    const start = cache.claim(length);
    const offset = this.root.offset(segment);
    const end = start + length - TRAILER_BYTES;
    this.readFrame(cache.bytes, start, offset, length);
    const isSound = blocks.open(cache.words, start).count > 0 && blocks.isSound(end, offset);
    // A search that the root sends here must find its block.
    if (!isSound || !isBloomSize(end - blocks.end) || !blocks.key(blocks.count - 1).equals(this.root.key(segment))) {
      throw corrupt(this.path, offset, 'an index is not valid');
    }
    this.#slots[slot + LAP] = cache.lap;
    this.#slots[slot + START] = start;
    this.#slots[slot + BLOOM_START] = blocks.end;
    this.#slots[slot + BLOOM_END] = end;
  }

  #gatherFrom(firstSegment: number, row: SoughtKey, into: RowEdits): void {
    for (let segment = firstSegment; segment < this.root.count; segment++) {
      const index = this.segment(segment);
      for (let entry = index.find(row); entry < index.count; entry++) {
        const isAtEnd = this.#gatherFromBlock(index.offset(entry), index.length(entry), row, into);
        if (!isAtEnd || !index.endsAt(entry, row)) return;
      }
    }
  }

  /** Returns whether no later row follows in the block. */
  #gatherFromBlock(offset: number, length: number, row: SoughtKey, into: RowEdits): boolean {
    const frame = getWindow.fitting(length);
    this.readFrame(frame.bytes, 0, offset, length);
    const unpacked = unpackFrame(frame.bytes, 0, length, this.path, offset);
    const words = unpacked ? wordsOf(unpacked) : frame.words;
    const end = unpacked ? unpacked.length : length - TRAILER_BYTES;
    for (let edit = 0, next = 0; edit < end; edit = next) {
      next = checkedEditEnd(unpacked ?? frame.bytes, edit, end, this.path, offset);
      const order = row.orderOf(words, edit);
      if (order > 0) return false;
      if (order === 0) into.add(words, edit);
    }
    return true;
  }

  #readPayload(offset: number, length: number): Buffer {
    const frame = Buffer.allocUnsafeSlow(length);
    this.readFrame(frame, 0, offset, length);
    return frame.subarray(0, length - TRAILER_BYTES);
  }
}
