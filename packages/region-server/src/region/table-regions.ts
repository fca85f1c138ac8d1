import { compareRowToKey, type KeyRange, rangeHoldsRow } from '@walship/cells';

/** The regions of one table on this server, by key. */
export class TableRegions<Region extends { readonly range: KeyRange; readonly isServing: boolean }> {
  readonly #regions: readonly Region[];

  constructor(regions: readonly Region[]) {
    this.#regions = regions.toSorted((a, b) => a.range.start.compare(b.range.start));
  }

  /** The region that serves an edit's row, if one here does. */
  serving(block: Buffer, edit: number): Region | undefined {
    const regions = this.#regions;
    let above = regions.length;
    for (let low = 1; low < above; ) {
      const middle = (low + above) >>> 1;
      if (compareRowToKey(block, edit, regions[middle].range.start) < 0) above = middle;
      else low = middle + 1;
    }
    const region = regions[above - 1];
    return region.isServing && rangeHoldsRow(region.range, block, edit) ? region : undefined;
  }
}
