import {
  BlockBuilder,
  compareBytes,
  EDIT_HEADER_BYTES,
  editEnd,
  rangeHoldsRow,
  rowLength,
  rowStart,
  type TableSchema,
} from '@walship/cells';
import type { RegionLocation } from '@walship/wire-protocol';
import { badRequest } from '../options.js';

/** One region's part of a block. */
interface Share {
  readonly region: RegionLocation;
  /** The bytes of each stretch of its edits. */
  readonly runs: (readonly [start: number, end: number])[];
  readonly edits: number[];
}

export interface RegionBlock {
  readonly region: RegionLocation;
  readonly block: Buffer;
  /** Where its edits stood in the block that was cut, by index. Absent if it is that block, uncopied. */
  readonly edits?: readonly number[];
}

/** A table's schema and regions, as the master once told them. */
export class Layout {
  readonly schema: TableSchema;
  /** In key order, covering every key. */
  readonly regions: readonly RegionLocation[];
  readonly #byId: Map<string, RegionLocation>;
  /** The server of every region, if they all have the same. */
  readonly #soleServer: RegionLocation['server'] | undefined;

  constructor(schema: TableSchema, regions: readonly RegionLocation[]) {
    this.schema = schema;
    this.regions = regions;
    this.#byId = new Map(regions.map((region) => [region.id, region]));
    this.#soleServer = regions.every(({ server }) => server === regions[0].server) ? regions[0]?.server : undefined;
  }

  regionById(id: string): RegionLocation | undefined {
    return this.#byId.get(id);
  }

  regionAt(key: Uint8Array): RegionLocation {
    return this.regions[this.#lastIndexWhere((start) => start.compare(key) <= 0)];
  }

  /** The region of the keys just below `stop`, which is open if empty. */
  regionBelow(stop: Uint8Array): RegionLocation {
    return this.regions[this.#lastIndexWhere((start) => stop.length === 0 || start.compare(stop) < 0)];
  }

  /** The index of the region that holds an edit's row. */
  indexOfRow(block: Uint8Array, edit: number): number {
    return this.indexOfKey(block, rowStart(edit), rowLength(block, edit));
  }

  /** This runs for each row written, so it makes no closure. */
  indexOfKey(bytes: Uint8Array, start: number, length: number): number {
    let low = 0;
    for (let high = this.regions.length - 1; low < high; ) {
      const middle = (low + high + 1) >>> 1;
      const bound = this.regions[middle].start;
      if (compareBytes(bytes, start, length, bound, 0, bound.length) >= 0) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * Shares out a block's edits among their regions, keeping their order. Edits that lie together are not copied.
   * `byServer` gives each server one share, under the region of its first row.
   */
  cut(block: Buffer, byServer = false): RegionBlock[] {
    const first = this.regions[this.indexOfRow(block, 0)];
    if (this.regions.length === 1 || (byServer && this.#soleServer) || liesIn(first, block))
      return [{ region: first, block }];
    const shares = new Map<RegionLocation | string, Share>();
    for (let edit = 0, count = 0; edit < block.length; ) {
      const start = edit;
      const region = this.regions[this.indexOfRow(block, edit)];
      const owner = (byServer && region.server) || region;
      const share = shares.get(owner) ?? { region, runs: [], edits: [] };
      shares.set(owner, share);
      do {
        share.edits.push(count++);
        edit = checkedEnd(block, edit);
      } while (edit < block.length && rangeHoldsRow(region, block, edit));
      share.runs.push([start, edit]);
    }
    return [...shares.values()].map(({ region, runs, edits }) => ({ region, block: bytesOf(block, runs), edits }));
  }

  #lastIndexWhere(holds: (start: Buffer) => boolean): number {
    let low = 0;
    for (let high = this.regions.length - 1; low < high; ) {
      const middle = (low + high + 1) >>> 1;
      if (holds(this.regions[middle].start)) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

function liesIn(region: RegionLocation, block: Buffer): boolean {
  for (let edit = 0; edit < block.length; edit = checkedEnd(block, edit)) {
    if (!rangeHoldsRow(region, block, edit)) return false;
  }
  return true;
}

function bytesOf(block: Buffer, runs: Share['runs']): Buffer {
  if (runs.length === 1) return block.subarray(...runs[0]);
  const joined = new BlockBuilder(runs.reduce((sum, [start, end]) => sum + end - start, 0));
  for (const [start, end] of runs) joined.copy(block, start, end);
  return joined.finish();
}

/** The server inspects the cells. Routing only needs the walk to end. */
function checkedEnd(block: Buffer, edit: number): number {
  const end = editEnd(block, edit);
  if (end < edit + EDIT_HEADER_BYTES || end > block.length) {
    throw badRequest(`Malformed cell block at byte ${edit}: an edit's length does not fit.`);
  }
  return end;
}
