import { BlockBuilder, type Bytes, intersectRanges, type KeyRange, NO_BYTES } from '@walship/cells';
import type { Condition } from '@walship/wire-protocol';
import type { Layout } from '../routing/layout.js';
import type { Router } from '../routing/router.js';
import type { Caller } from './callers.js';
import { type Change, encodeChange } from './mutation.js';
import type { Nonces } from './nonces.js';
import { RegionQueue } from './region-queue.js';
import { deliverWrites } from './write-delivery.js';

/** All of one client's writes to one table. Each is encoded once, straight into the request for its region. */
export class WriteQueue {
  readonly #router: Router;
  readonly #nonces: Nonces;
  readonly #table: string;
  readonly #rowScratch = new BlockBuilder();
  #layout: Layout | undefined;
  /** One for each region of `#layout`. Until the table is located, one queue takes every row. */
  #regionQueues: RegionQueue[] = [];

  constructor(router: Router, nonces: Nonces, table: string) {
    this.#router = router;
    this.#nonces = nonces;
    this.#table = table;
    this.#regionQueues = [this.#newQueue('', { start: NO_BYTES, stop: NO_BYTES })];
  }

  /** Takes up what has been learnt of the table's regions. Once before each run of `add` is enough. */
  align(): void {
    const layout = this.#router.locator.cached(this.#table);
    if (!layout || layout === this.#layout) return;
    const byRegion = new Map(this.#regionQueues.map((regionQueue) => [regionQueue.regionId, regionQueue]));
    this.#regionQueues = layout.regions.map((region) => byRegion.get(region.id) ?? this.#newQueue(region.id, region));
    this.#layout = layout;
  }

  /** Returns the encoded size. If it throws, nothing was queued. */
  add(row: Bytes, change: Change, caller: Caller, item: number, condition?: Condition): number {
    const regionQueue = this.#regionQueues.length === 1 ? this.#regionQueues[0] : this.#queueOf(row);
    const { builder, multi } = regionQueue;
    const start = builder.length;
    try {
      builder.beginEdit(row);
      encodeChange(builder, change);
      builder.endEdit();
    } catch (error) {
      builder.truncate(start);
      throw error;
    }
    const bytes = builder.length - start;
    multi.claim(caller, item, condition);
    regionQueue.added();
    return bytes;
  }

  #queueOf(row: Bytes): RegionQueue {
    const layout = this.#layout as Layout;
    if (row instanceof Uint8Array) return this.#regionQueues[layout.indexOfKey(row, 0, row.length)];
    const scratch = this.#rowScratch;
    scratch.truncate(0);
    scratch.beginEdit(row);
    return this.#regionQueues[layout.indexOfRow(scratch.buffer, 0)];
  }

  #newQueue(regionId: string, range: KeyRange): RegionQueue {
    const former = this.#regionQueues.filter((regionQueue) => intersectRanges(regionQueue.range, range));
    return new RegionQueue(regionId, range, former, (multi) =>
      deliverWrites(this.#router, this.#nonces, this.#table, multi),
    );
  }
}
