import { intersectRanges, type KeyRange, NO_BYTES } from '@walship/cells';
import type { ScanProgress, ScanQuery } from '@walship/wire-protocol';

/** The part of a store's range that a scan passes before it comes to any damage. Undefined if that is all or none. */
export function rangeBefore(damage: readonly KeyRange[], range: KeyRange, query: ScanQuery): KeyRange | undefined {
  let before = range;
  for (const { start, stop } of damage.filter((each) => intersectRanges(each, query))) {
    if ((query.reversed ? stop : start).length === 0) return undefined;
    const side = query.reversed ? { start: stop, stop: NO_BYTES } : { start: NO_BYTES, stop: start };
    const narrower = intersectRanges(before, side);
    if (!narrower || !intersectRanges(narrower, query)) return undefined;
    before = narrower;
  }
  return before.start.equals(range.start) && before.stop.equals(range.stop) ? undefined : before;
}

/** A page that reached the end of `before` is not the last. The next one starts at the damage, and fails. */
export function resumeAtDamage<Page extends ScanProgress>(page: Page, before: KeyRange, { reversed }: ScanQuery): Page {
  return page.resume || page.stopped ? page : { ...page, resume: reversed ? before.start : before.stop };
}
