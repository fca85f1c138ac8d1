import { intersectRanges, type KeyRange, NO_BYTES } from '@walship/cells';

/** Ranges in key order that do not overlap. */
export type KeySet = readonly KeyRange[];

export const EVERY_KEY: KeySet = [{ start: NO_BYTES, stop: NO_BYTES }];

export function intersect(a: KeySet, b: KeySet): KeySet {
  const both: KeyRange[] = [];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    const overlap = intersectRanges(a[i], b[j]);
    if (overlap) both.push(overlap);
    if (b[j].stop.length === 0 || (a[i].stop.length > 0 && a[i].stop.compare(b[j].stop) < 0)) i++;
    else j++;
  }
  return both;
}

export function subtract(keys: KeySet, { start, stop }: KeyRange): KeySet {
  const below = start.length > 0 ? [{ start: NO_BYTES, stop: start }] : [];
  const above = stop.length > 0 ? [{ start: stop, stop: NO_BYTES }] : [];
  return intersect(keys, [...below, ...above]);
}
