import {
  type KeyRange,
  type ReadOptions,
  rangeHoldsRow,
  type ScanProgress,
  type ScanQuery,
  type TableSchema,
  WalshipError,
} from '@walship/wire-protocol';
import { Contents } from './contents.js';
import type { Damage } from './damage/damage.js';
import type { Integrity } from './damage/integrity.js';
import { Mend } from './damage/mend.js';
import { Refill } from './damage/refill.js';
import { rangeBefore, resumeAtDamage } from './damage/scan-around.js';
import { faultIn } from './file/format.js';
import type { StoreHost } from './host.js';
import { totalBytes } from './jobs/compaction-policy.js';
import { getRows } from './read/get.js';
import { Reader } from './read/reader.js';
import { scanPage } from './read/scan.js';
import { Families } from './row/families.js';
import { findSplitKey } from './split-key.js';
import { Upkeep } from './upkeep.js';

export interface StoreState {
  /** Names in the store's folder, oldest first. */
  readonly files: readonly string[];
  /** The last sequence that the files hold. Undefined until this opening has flushed. */
  readonly flushedSequence: number | undefined;
}

export interface StoreOptions {
  readonly folder: string;
  /** Starts the name of each new file. No other opening of any store in the folder may use it. */
  readonly namePrefix: string;
  readonly files: readonly string[];
  /** No stamp in those files is later. It stands in for what a file that cannot be opened would say. Default: now. */
  readonly newestMs?: number;
  /** Called once for each damage that is found, however that happens. */
  readonly onDamage?: (damage: Damage) => void;
  readonly range: KeyRange;
  /** The owner keeps its `pastLimits` until every store that they bear on has settled them. */
  readonly schema: TableSchema;
  /** Edits up to this millisecond may be folded. It may fall: an older edit added later meets only what is left. */
  readonly horizonMs: () => number;
  /** Whether edits of any stamp may still be added, as HBase's may. Folding then drops overruled puts, but no spent marker. */
  readonly keepsMarkers?: () => boolean;
  readonly nowMs?: () => number;
  /** Records the state durably. Calls never overlap. After one rejects, the store does no more background work. */
  readonly commit: (state: StoreState) => Promise<void>;
  /** Lets the owner keep track of the files that no committed state lists. */
  readonly trash?: { beforeCreate(name: string): Promise<void>; afterDelete(name: string): Promise<void> };
  /** Whether another region may be using a file, which the store then never deletes. */
  readonly isShared?: (name: string) => boolean;
}

const NO_TRASH: Required<StoreOptions>['trash'] = { beforeCreate: async () => {}, afterDelete: async () => {} };

/** One region's data. Reads and `add` are synchronous, so each sees whole edits. */
export class Store {
  readonly #host: StoreHost;
  readonly #range: KeyRange;
  readonly #contents = new Contents();
  readonly #reader: Reader;
  readonly #upkeep: Upkeep;
  #schema: TableSchema;

  private constructor(host: StoreHost, options: Required<StoreOptions>) {
    this.#host = host;
    this.#range = options.range;
    this.#schema = options.schema;
    this.#reader = new Reader(this.#contents, Families.of(options.schema), host.heavyRows, options);
    this.#upkeep = new Upkeep(host, this, options, this.#contents, this.#reader);
  }

  static async open(host: StoreHost, options: StoreOptions): Promise<Store> {
    const { nowMs = Date.now, isShared = () => false, keepsMarkers = () => false, trash = NO_TRASH } = options;
    await host.disk.promises.mkdir(options.folder, { recursive: true, mode: 0o700 });
    const { newestMs = nowMs(), onDamage = () => {} } = options;
    return new Store(host, { ...options, newestMs, onDamage, nowMs, isShared, keepsMarkers, trash });
  }

  get schema(): TableSchema {
    return this.#schema;
  }

  get integrity(): Integrity {
    return this.#upkeep.integrity;
  }

  /** When the last past limits ended that it has yet to settle, or -1. */
  get pastEndMs(): number {
    return this.#reader.families.pastEndMs;
  }

  get memstoreBytes(): number {
    return this.#contents.memstores.reduce((sum, { arena }) => sum + arena.bytes, 0);
  }

  /** Counts only the part of each file within the store's range. */
  get fileBytes(): number {
    return totalBytes(this.#contents.files);
  }

  get fileCount(): number {
    return this.#contents.files.length;
  }

  /** Why the last try to flush failed, until one succeeds. */
  get flushFailure(): string | undefined {
    return this.#upkeep.flushFailure;
  }

  /** Likewise for compactions. */
  get compactionFailure(): string | undefined {
    return this.#upkeep.compactionFailure;
  }

  /** Limits that it ends must be in its `pastLimits`, and must end after every stamp and horizon given so far. */
  alter(schema: TableSchema): void {
    this.#schema = schema;
    this.#upkeep.alter(schema);
  }

  /**
   * Rewrites the files without what the past limits hide, whatever the horizon. From then on `pastEndMs` is -1, and an
   * edit of any stamp meets the present limits. An `alter` meanwhile may leave it undone.
   */
  settlePast(): Promise<void> {
    return this.#upkeep.settlePast();
  }

  /** Takes a valid, stamped and logged block of stored cell types, whose rows lie in the range. Sequences must rise. */
  add(block: Buffer, sequence: number): void {
    this.#checkOpen();
    this.#upkeep.add(block, sequence);
  }

  /**
   * Reads the first `rows` of the rows that a block's edits name. An absent row has no cells and a blank stamp.
   * `storeOf` may send each edit to another store of the table, and the answer ends where it names none.
   */
  get(
    rows: Buffer,
    options: ReadOptions = {},
    storeOf: (edit: number) => Store | undefined = () => this,
  ): { rows: number; body: Buffer } {
    const readerOf = (edit: number): Reader | null | undefined => {
      const store = storeOf(edit);
      if (!store) return undefined;
      store.#checkOpen();
      return rangeHoldsRow(store.#range, rows, edit) ? store.#reader : null;
    };
    return this.#read(() => getRows(readerOf, rows, options, this.#reader));
  }

  /** A column's newest visible version, counting `pending`: edits of this row that have not been added yet. */
  newestCell(
    row: Buffer,
    family: string,
    qualifier: Buffer,
    pending: Buffer,
  ): { timestamp: number; value: Buffer } | undefined {
    this.#checkOpen();
    return this.#read(() => this.#reader.newestCell(row, family, qualifier, pending));
  }

  /** One page, of the rows that lie in both the query's range and the store's. Only one that starts in damage fails. */
  scan(query: ScanQuery): ScanProgress & { body: Buffer } {
    this.#checkOpen();
    for (let range = this.#range; ; ) {
      try {
        const page = scanPage(this.#reader, range, query);
        return range === this.#range ? page : resumeAtDamage(page, range, query);
      } catch (error) {
        this.#host.noteDamage(error);
        const before = faultIn(error) && rangeBefore(this.integrity.damage, range, query);
        if (!before) throw error;
        range = before;
      }
    }
  }

  /** Resolves once everything added so far is committed. Rejects if an attempt fails; the store keeps trying. */
  flush(): Promise<void> {
    return this.#upkeep.flush();
  }

  /** Merges some files, or all of them if `major`. */
  compact({ major = false }: { readonly major?: boolean } = {}): Promise<void> {
    return this.#upkeep.compact(major);
  }

  /** Flushes, and starts a repair of the damage that is known. Its refills are sorted in the `scratch` folder. */
  async beginMend(scratch: string): Promise<Mend> {
    await this.#upkeep.pauseCompactions();
    try {
      await this.flush();
    } catch (error) {
      this.#upkeep.resumeCompactions();
      throw error;
    }
    const place = { folder: scratch, range: this.#range, schema: this.#schema };
    const open = (options: StoreOptions): Promise<Store> => Store.open(this.#host, options);
    return new Mend(this.#host.disk, this.#contents, this.#upkeep, (number) =>
      Refill.open(this.#host, open, { ...place, namePrefix: `refill${number}` }),
    );
  }

  /** Resolves once no flush or compaction is running or due. */
  settled(): Promise<void> {
    return this.#upkeep.settled();
  }

  /** A row near the middle of the data, or undefined if there are fewer than two rows or a file is damaged. */
  splitKey(): Buffer | undefined {
    this.#checkOpen();
    if (this.integrity.damage.length > 0) return undefined;
    return this.#read(() => findSplitKey(this.#contents.files, this.#reader.merge(false, this.#range), this.#range));
  }

  /** Drops what is not flushed, and abandons background work. Waits for a commit in progress, and starts no other. */
  close(): Promise<void> {
    return this.#upkeep.close();
  }

  #read<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      this.#host.noteDamage(error);
      throw error;
    }
  }

  #checkOpen(): void {
    if (this.#upkeep.isClosed) throw new WalshipError('CLOSED', 'The store was closed.');
  }
}
