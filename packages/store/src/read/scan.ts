import { WalshipError } from '@walship/base';
import { BlockBuilder, intersectRanges, type KeyRange, keyAfter, printable, rowOf } from '@walship/cells';
import type { ScanProgress, ScanQuery } from '@walship/wire-protocol';
import type { EditCursor, Merge } from '../cursor.js';
import { type FilterState, rangesOf } from '../filter/filter.js';
import { filterSteps } from '../filter/work.js';
import { editBytes, SoughtKey } from '../keys.js';
import { RowEdits } from '../row/row-edits.js';
import type { Reader } from './reader.js';
import { RowView } from './row-view.js';

const PAGE_BYTES = 1024 * 1024;
const PAGE_BYTES_MAX = 8 * 1024 * 1024;
const PAGE_MS = 4;
/** The clock is read after this much work, counted in bytes of edits. */
const CLOCK_CHECK_BYTES = 32 * 1024;
/** What a row counts as when it takes more than copying, since a filter's cost has little to do with size. */
const SLOW_ROW_BYTES = 1024;
/** A row with more edits than this is read as a get is, and the cursors jump over it. */
const STEPPED_EDITS_MAX = 256;

// Reads are synchronous, so all stores share these. A page is copied out at its exact size.
const stepped = new RowEdits();
/** Where the present range ends, in the direction of the scan. */
const end = new SoughtKey();
let page = new BlockBuilder();

export function scanPage(reader: Reader, storeRange: KeyRange, query: ScanQuery): ScanProgress & { body: Buffer } {
  const { reversed = false, options = {} } = query;
  const view = new RowView(options, reader.families, reader.expiryClockMs());
  const { filter } = view;
  const state: FilterState = { reversed, versions: options.versions ?? 1, counts: [...(query.filterState ?? [])] };
  const wanted = reversed ? rangesOf(filter, true).toReversed() : rangesOf(filter, false);
  const asked = intersectRanges(storeRange, query);
  if (page.buffer.length > 2 * PAGE_BYTES_MAX) page = new BlockBuilder();
  page.truncate(0);
  const scan = new PageScan(reader, view, query, state, asked ?? storeRange);
  let resume: Buffer | undefined;
  for (let i = 0; asked && !resume && i < wanted.length; i++) {
    const range = intersectRanges(asked, wanted[i]);
    resume = range && scan.run(range);
  }
  if (resume && scan.rows > 0) checkAdvance(query, resume);
  const progress = { rows: scan.rows, resume, body: Buffer.from(page.buffer.subarray(0, page.length)) };
  if (!filter) return progress;
  const stopped = filter.isDone(state) || (!resume && wanted.every((range) => endsWithin(range, storeRange, reversed)));
  return { ...progress, stopped, filterState: Array.from(state.counts, (count) => count ?? 0) };
}

/** Rows out of order in a file would have a client ask for the same pages for ever. */
function checkAdvance({ start, stop, reversed }: ScanQuery, resume: Buffer): void {
  if (reversed ? stop.length === 0 || resume.compare(stop) < 0 : resume.compare(start) > 0) return;
  const message = `A store file has row '${printable(resume)}' out of order. Restore the region's files from a copy.`;
  throw new WalshipError('CORRUPT', message);
}

/** Whether no later region can hold a row within `bounds`. */
function endsWithin(bounds: KeyRange, region: KeyRange, reversed: boolean): boolean {
  if (reversed) return bounds.start.length > 0 && bounds.start.compare(region.start) >= 0;
  return bounds.stop.length > 0 && (region.stop.length === 0 || bounds.stop.compare(region.stop) <= 0);
}

class PageScan {
  rows = 0;
  readonly #reader: Reader;
  readonly #view: RowView;
  readonly #merge: Merge;
  readonly #deadlineMs = performance.now() + PAGE_MS;
  #uncheckedBytes = 0;
  #isLate = false;
  /** Where a large row begins that was left for the next page. */
  #largeRowBound: Buffer | undefined;
  readonly #query: ScanQuery;
  readonly #state: FilterState;
  readonly #reversed: boolean;
  readonly #rowsMax: number;
  readonly #bytesMax: number;

  constructor(reader: Reader, view: RowView, query: ScanQuery, state: FilterState, asked: KeyRange) {
    this.#reader = reader;
    this.#view = view;
    this.#query = query;
    this.#state = state;
    this.#reversed = Boolean(query.reversed);
    this.#rowsMax = query.rowsMax ?? Infinity;
    this.#bytesMax = Math.min(Math.max(query.bytesMax ?? PAGE_BYTES, 1), PAGE_BYTES_MAX);
    this.#merge = reader.merge(this.#reversed, asked);
  }

  /** Adds a range's rows to the page. If the page fills up first, returns where the next one starts. */
  run({ start, stop }: KeyRange): Buffer | undefined {
    const reversed = this.#reversed;
    end.set(reversed ? start : stop);
    const { filter } = this.#view;
    for (let top = this.#merge.seek(reversed ? stop : start); top; ) {
      const { block, edit } = top;
      if (end.length > 0 && end.orderOf(top.words, edit) < 0 === reversed) break;
      if (filter?.isDone(this.#state)) break;
      if (this.#isLate || this.rows >= this.#rowsMax || page.length >= this.#bytesMax)
        return this.#boundAt(block, edit);
      top = this.#readRow(top);
      if (this.#uncheckedBytes < CLOCK_CHECK_BYTES) continue;
      this.#uncheckedBytes = 0;
      this.#isLate = performance.now() > this.#deadlineMs;
    }
    return this.#largeRowBound;
  }

  /** The bound of a page that begins with this edit's row. */
  #boundAt(block: Buffer, edit: number): Buffer {
    return this.#reversed ? keyAfter(rowOf(block, edit)) : Buffer.from(rowOf(block, edit));
  }

  /** A large row may not fit a message. It begins a page, so that the rows before it arrive and its key is known. */
  #defers(row: RowEdits): boolean {
    const { start, stop, options } = this.#query;
    if (row.length <= PAGE_BYTES_MAX || options?.stored) return false;
    const bound = this.#boundAt(row.block, 0);
    if (!bound.equals(this.#reversed ? stop : start)) this.#largeRowBound = bound;
    return this.#largeRowBound !== undefined;
  }

  /** Adds the row that `first` stands on to the page, and returns the cursor on the next. */
  #readRow(first: EditCursor): EditCursor | undefined {
    const { block, words, edit, isPlain } = first;
    const top = this.#merge.next();
    if (this.#merge.isSameRow || !this.#view.isPlain(block, edit, isPlain)) return this.#readEdits(words, edit, top);
    this.#view.writePlain(block, words, edit, page);
    this.rows++;
    this.#uncheckedBytes += editBytes(words, edit);
    return top;
  }

  /** For a row that takes more than copying. `second` stands on the edit after its first. */
  #readEdits(words: DataView, edit: number, second: EditCursor | undefined): EditCursor | undefined {
    const view = this.#view;
    let top = second;
    if (view.needsEveryEdit) this.#reader.beginHistory(stepped);
    else stepped.begin(this.#reader.families, undefined);
    stepped.add(words, edit);
    let row = stepped;
    for (; top && this.#merge.isSameRow; top = this.#merge.next()) {
      if (stepped.count >= STEPPED_EDITS_MAX && !view.needsEveryEdit) {
        const key = rowOf(stepped.block, 0);
        top = this.#merge.seek(this.#reversed ? key : keyAfter(key));
        row = this.#reader.row(key, 0, key.length);
        break;
      }
      stepped.add(top.words, top.edit);
    }
    if (this.#defers(row)) return undefined;
    this.#uncheckedBytes += stepped.length + SLOW_ROW_BYTES;
    const stepsBefore = filterSteps();
    if (view.write(row, this.#state, page)) this.rows++;
    this.#uncheckedBytes += filterSteps() - stepsBefore;
    return top;
  }
}
