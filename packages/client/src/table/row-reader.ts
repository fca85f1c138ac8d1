import {
  BlockBuilder,
  type Bytes,
  editEnd,
  firstCell,
  isWalshipError,
  packEnvelope,
  type ReadOptions,
  type RegionLocation,
  rowOf,
  WalshipError,
} from '@walship/wire-protocol';
import { toWalshipError } from '../routing/errand.js';
import { isAnswerTooLarge, rowTooLarge } from '../routing/large-row.js';
import type { Router } from '../routing/router.js';
import type { Caller } from './callers.js';
import { DELIVERED, deliver, Parcel } from './parcel.js';
import { Row } from './row.js';

const REQUEST_BYTES_MAX = 64 * 1024;
/** A request leaves with this many rows, or as many as are in flight, so that the server answers one as the next is made. */
const REQUEST_ROWS = 32;

interface Gathering {
  readonly options: ReadOptions | undefined;
  readonly builder: BlockBuilder;
  parcel: Parcel;
}

/** Gathers one tick's gets of a table, so that those with equal options share a request to each server. */
export class RowReader {
  readonly #router: Router;
  readonly #table: string;
  #gatherings = new Map<string, Gathering>();
  #rowsInFlight = 0;

  constructor(router: Router, table: string) {
    this.#router = router;
    this.#table = table;
  }

  /** Where to `add` gets with these options, within this tick. */
  gathering(options: ReadOptions | undefined): Gathering {
    const key = options ? packEnvelope(options).toString('latin1') : '';
    let gathering = this.#gatherings.get(key);
    if (!gathering) {
      if (this.#gatherings.size === 0) process.nextTick(this.#sendAll);
      gathering = { options, builder: new BlockBuilder(2048), parcel: new Parcel() };
      this.#gatherings.set(key, gathering);
    }
    return gathering;
  }

  add(gathering: Gathering, row: Bytes, caller: Caller, item: number): void {
    const { builder } = gathering;
    const start = builder.length;
    try {
      builder.beginEdit(row);
      builder.endEdit();
    } catch (error) {
      builder.truncate(start);
      throw error;
    }
    gathering.parcel.claim(caller, item);
    const rows = gathering.parcel.callers.length;
    if (builder.length < REQUEST_BYTES_MAX && rows < Math.max(REQUEST_ROWS, this.#rowsInFlight)) return;
    this.#send(gathering);
    gathering.parcel = new Parcel();
  }

  readonly #sendAll = (): void => {
    const gatherings = this.#gatherings.values();
    // Not `clear()`: V8 chains a map's old tables to its new ones, which would carry every row read into old space.
    this.#gatherings = new Map();
    for (const gathering of gatherings) if (gathering.builder.length > 0) this.#send(gathering);
  };

  #send({ options, builder, parcel }: Gathering): void {
    parcel.block = builder.finish();
    const layout = this.#router.locator.cached(this.#table);
    if (layout && layout.regions.length > 1 && parcel.callers.length > 1) {
      for (const part of parcel.cut(layout, true)) void this.#deliver(part, options, layout.regionById(part.regionId));
    } else void this.#deliver(parcel, options);
  }

  /** With `first`, its server is asked once for the rows of all its regions. What that leaves goes region by region. */
  async #deliver(parcel: Parcel, options: ReadOptions | undefined, first?: RegionLocation): Promise<void> {
    let rest: readonly Parcel[] = [parcel];
    try {
      if (first) rest = await this.#exchange(parcel, first, options, true);
    } catch (error) {
      parcel.lastError = toWalshipError(error);
    }
    parcel.regionId = '';
    if (rest.length > 0)
      await deliver(this.#router, this.#table, parcel, (part, region) => this.#exchange(part, region, options));
  }

  async #exchange(
    parcel: Parcel,
    region: RegionLocation,
    options?: ReadOptions,
    across?: true,
  ): Promise<readonly Parcel[]> {
    const { callers, items, block } = parcel;
    let answer: { rows: number; body: Buffer };
    this.#rowsInFlight += callers.length;
    try {
      answer = await this.#router.sendToRegion(parcel, this.#table, region, 'get', { options, across }, block);
    } catch (error) {
      // A server puts a damaged row first in its answer, as it does a large one, so the others may still be read.
      if (isWalshipError(error) && error.details.fault) callers[0].fail(items[0], parcel.failure(error));
      else if (isAnswerTooLarge(error)) callers[0].fail(items[0], rowTooLarge(this.#table, rowOf(block, 0), error));
      else throw error;
      return restOf(parcel, 1);
    } finally {
      this.#rowsInFlight -= callers.length;
    }
    const { rows, body } = answer;
    if (rows < 1 && !across) throw new WalshipError('INTERNAL', `Server ${region.server} answered a get with no rows.`);
    for (let index = 0, edit = 0; index < rows; index++) {
      const end = editEnd(body, edit);
      callers[index].succeed(items[index], firstCell(body, edit) < end ? new Row(body, edit) : undefined);
      edit = end;
    }
    return restOf(parcel, rows);
  }
}

function restOf(parcel: Parcel, settledRows: number): readonly Parcel[] {
  if (settledRows === parcel.callers.length) return DELIVERED;
  parcel.retain((index) => index >= settledRows);
  return [parcel];
}
