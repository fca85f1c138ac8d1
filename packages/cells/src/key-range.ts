import { compareRowToKey } from './cell-block.js';

/** Rows from `start` up to, but not including, `stop`. An empty bound is open. */
export interface KeyRange {
  readonly start: Buffer;
  readonly stop: Buffer;
}

export function rangeHoldsRow(range: KeyRange, block: Uint8Array, edit: number): boolean {
  return (
    compareRowToKey(block, edit, range.start) >= 0 &&
    (range.stop.length === 0 || compareRowToKey(block, edit, range.stop) < 0)
  );
}

export function rangeHoldsKey({ start, stop }: KeyRange, key: Buffer): boolean {
  return key.compare(start) >= 0 && (stop.length === 0 || key.compare(stop) < 0);
}

/** The rows that lie in any, as ranges in order that do not touch. */
export function unionOfRanges(ranges: readonly KeyRange[]): KeyRange[] {
  const union: KeyRange[] = [];
  for (const { start, stop } of ranges.toSorted((a, b) => a.start.compare(b.start))) {
    const last = union.at(-1);
    if (last?.stop.length === 0) break;
    if (!last || last.stop.compare(start) < 0) union.push({ start, stop });
    else if (stop.length === 0 || last.stop.compare(stop) < 0) union[union.length - 1] = { start: last.start, stop };
  }
  return union;
}

/** The rows that lie in both, or undefined if there are none. */
export function intersectRanges(a: KeyRange, b: KeyRange): KeyRange | undefined {
  const start = a.start.compare(b.start) >= 0 ? a.start : b.start;
  const stop = b.stop.length === 0 || (a.stop.length > 0 && a.stop.compare(b.stop) <= 0) ? a.stop : b.stop;
  return stop.length > 0 && start.compare(stop) >= 0 ? undefined : { start, stop };
}

/** The first key that sorts after `key`. */
export function keyAfter(key: Uint8Array): Buffer {
  return Buffer.concat([key], key.length + 1);
}

/** The keys that begin with `prefix`. */
export function prefixRange(prefix: Buffer): KeyRange {
  const stop = Buffer.from(prefix.subarray(0, prefix.findLastIndex((byte) => byte !== 0xff) + 1));
  if (stop.length > 0) stop[stop.length - 1]++;
  return { start: prefix, stop };
}
