import { join, resolve } from 'node:path';
import { type FileFault, Mutex, type PastLimits, type TableSchema, WalshipError } from '@walship/wire-protocol';
import type { Contents, HeldFile } from './contents.js';
import { Integrity } from './damage/integrity.js';
import { syncParents } from './disk.js';
import { damageError, FILE_EXTENSION } from './file/format.js';
import { StoreFile } from './file/store-file.js';
import { openStoreFile, UnopenedFile } from './file/unopened-file.js';
import type { StoreHost, Tenant } from './host.js';
import { Chore } from './jobs/chore.js';
import { cheapestRun, mayNeedMajor, needsMajor, pickTier, totalBytes } from './jobs/compaction-policy.js';
import { foldLimits, type Job, newestOf } from './jobs/job.js';
import type { Lane } from './jobs/lane.js';
import { Memstore } from './memstore/memstore.js';
import type { Reader } from './read/reader.js';
import { Families } from './row/families.js';
import type { Store, StoreOptions } from './store.js';

/** Writes wait while a store has more files than this, unless its compactions are failing. */
const FILES_MAX = 32;
/** Deletes free no space until they are flushed. */
const MEMSTORE_AGE_MS = 3_600_000;

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

interface Merged {
  readonly held: HeldFile;
  readonly files: readonly HeldFile[];
  readonly memstores: readonly Memstore[];
}

/** Moves a store's edits along: into a memstore, from memstores to a file, and from several files to one. */
export class Upkeep implements Tenant {
  readonly integrity: Integrity;
  readonly #host: StoreHost;
  readonly #store: Store;
  readonly #options: Required<StoreOptions>;
  readonly #contents: Contents;
  readonly #reader: Reader;
  readonly #openedAtMs: number;
  readonly #stop = new AbortController();
  readonly #flushing: Chore;
  readonly #compacting: Chore;
  #flushWaiters: (Waiter & { generation: number })[] = [];
  readonly #compactWaiters: (Waiter & { major: boolean; settlesMs: number })[] = [];
  /** Those that the files have yet to take in. */
  #pastLimits: readonly PastLimits[] = [];
  #active: Memstore | undefined;
  #generations = 0;
  #filesMade = 0;
  #isFolderSynced = false;
  #flushedSequence: number | undefined;
  readonly #commits = new Mutex();
  #isPaused = false;
  #rewriting: Promise<unknown> | undefined;
  #closing: Promise<void> | undefined;

  constructor(host: StoreHost, store: Store, options: Required<StoreOptions>, contents: Contents, reader: Reader) {
    this.#host = host;
    this.#store = store;
    this.#options = options;
    this.#contents = contents;
    this.#reader = reader;
    this.#openedAtMs = options.nowMs();
    this.integrity = new Integrity(host, options, contents, () => {
      this.#tellHost();
      host.reviewLater();
    });
    const { signal } = this.#stop;
    this.#flushing = new Chore(
      () => this.#frozen().length > 0,
      () => this.#flushFrozen(),
      (error) => this.#fail(error, this.#flushWaiters),
      signal,
    );
    this.#compacting = new Chore(
      () => !this.#isPaused && (this.#compactWaiters.length > 0 || this.#dueFiles().length > 0),
      () => this.#compactDue(),
      (error) => this.#fail(error, this.#compactWaiters),
      signal,
    );
    try {
      for (const name of options.files) contents.files = [...contents.files, this.#hold(name, -1, true)];
    } catch (error) {
      for (const { file } of contents.files) file.close();
      throw error;
    }
    for (const { file } of contents.files) if (file instanceof UnopenedFile) this.integrity.note(file.fault);
    this.#setLimits(options.schema);
    host.tenants.add(this);
    // The store is not yet its owner's, so compaction waits for the first flush or review.
    if (contents.files.length > 0) host.reviewLater();
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  get flushFailure(): string | undefined {
    return this.#flushing.failure;
  }

  get compactionFailure(): string | undefined {
    return this.#compacting.failure;
  }

  add(block: Buffer, sequence: number): void {
    if (!this.#active) {
      this.#active = new Memstore(this.#host.pool, this.#generations++, this.#options.nowMs());
      this.#contents.memstores = [...this.#contents.memstores, this.#active];
      this.#host.reviewLater();
    }
    const { arena } = this.#active;
    const bytesBefore = arena.bytes;
    this.#active.add(block, sequence);
    if (arena.bytes === bytesBefore) return;
    this.#host.memstoreGrew(arena.bytes - bytesBefore);
    if (arena.bytes >= this.#host.flushBytes) this.freeze();
  }

  activeBytes(): number {
    return this.#active?.arena.bytes ?? 0;
  }

  freeze(): void {
    this.#host.activeBytes -= this.activeBytes();
    this.#active = undefined;
    this.#flushing.wake();
  }

  async flush(): Promise<void> {
    this.#stop.signal.throwIfAborted();
    if (this.#contents.memstores.length === 0) return;
    this.freeze();
    const generation = this.#generations - 1;
    await new Promise<void>((resolve, reject) => this.#flushWaiters.push({ generation, resolve, reject }));
  }

  async compact(major: boolean, settlesMs = -1): Promise<void> {
    this.#stop.signal.throwIfAborted();
    if (major) this.integrity.refuseIfDamaged();
    await new Promise<void>((resolve, reject) => {
      this.#compactWaiters.push({ major, settlesMs, resolve, reject });
      this.#compacting.wake();
    });
  }

  noteFault(fault: FileFault): void {
    this.integrity.note(fault);
  }

  /** Resolves once none is running. Until they resume, the list of files only grows. */
  async pauseCompactions(): Promise<void> {
    if (this.#isPaused) throw new WalshipError('BUSY', 'The region is being repaired already.');
    this.#isPaused = true;
    this.#tellHost();
    await this.#compacting.stopped();
  }

  resumeCompactions(): void {
    this.#isPaused = false;
    if (this.review()) this.#host.reviewLater();
  }

  /** Replaces the oldest `files` by the output of a compaction with `changes`. Compactions must be paused. */
  async rewrite(files: readonly HeldFile[], changes: Partial<Job>): Promise<void> {
    const lane = this.#host.compactions;
    const merged = lane.inTurn(() => this.#merge(lane, files, [], false, changes), this.#stop.signal);
    const done = merged.then((output) => this.#commit(output));
    this.#rewriting = done.catch((error) => this.#host.noteDamage(error));
    await done;
  }

  alter(schema: TableSchema): void {
    this.#setLimits(schema);
    this.#host.reviewLater();
  }

  async settlePast(): Promise<void> {
    const { pastEndMs } = this.#reader.families;
    if (pastEndMs < 0) return;
    await this.flush();
    if (this.#contents.settledMs < pastEndMs) await this.compact(true, pastEndMs);
  }

  review(): boolean {
    if (this.#stop.signal.aborted) return false;
    if (this.#active && this.#options.nowMs() - this.#active.createdAtMs >= MEMSTORE_AGE_MS) this.freeze();
    this.#compacting.wake();
    return this.#active !== undefined || mayNeedMajor(this.#contents.files, this.#reader.families);
  }

  async settled(): Promise<void> {
    await this.#flushing.stopped();
    await this.#compacting.stopped();
    await this.#rewriting;
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#halt(new WalshipError('CLOSED', 'The store was closed.'));
    this.freeze();
    await this.settled();
    const contents = this.#contents;
    for (const { arena } of contents.memstores) arena.release();
    for (const { file } of contents.files) file.close();
    contents.memstores = [];
    contents.files = [];
    this.#reader.forgetThrough(Infinity);
    this.#host.tenants.delete(this);
    this.#tellHost();
  }

  #setLimits(schema: TableSchema): void {
    const { settledMs } = this.#contents;
    this.#pastLimits = (schema.pastLimits ?? []).filter(({ untilMs }) => untilMs > settledMs);
    this.#reader.families = Families.of(schema, this.#pastLimits);
    this.#reader.forgetThrough(Infinity);
  }

  #frozen(): Memstore[] {
    return this.#contents.memstores.filter((memstore) => memstore !== this.#active);
  }

  #dueFiles(): readonly HeldFile[] {
    const { files, soundFiles, memstores } = this.#contents;
    const { families } = this.#reader;
    if (soundFiles.length < files.length || !mayNeedMajor(files, families)) return pickTier(soundFiles);
    const nowMs = this.#options.nowMs();
    const others = memstores.map(({ summary }) => summary);
    const { completeMs } = foldLimits(this.#options.horizonMs(), [], others);
    const isDue = needsMajor(
      files,
      families,
      completeMs,
      this.#options.keepsMarkers(),
      nowMs,
      nowMs - this.#openedAtMs,
    );
    return isDue ? files : pickTier(files);
  }

  async #flushFrozen(): Promise<void> {
    const lane = this.#host.flushes;
    const merged = await lane.inTurn(() => this.#merge(lane, [], this.#frozen()), this.#stop.signal);
    await this.#commit(merged);
    const { generation, bytes } = merged.held;
    this.#host.work.flushes++;
    this.#host.work.flushedBytes += bytes;
    for (const waiter of this.#flushWaiters) if (waiter.generation <= generation) waiter.resolve();
    this.#flushWaiters = this.#flushWaiters.filter((waiter) => waiter.generation > generation);
  }

  async #compactDue(): Promise<void> {
    const lane = this.#host.compactions;
    let served = 0;
    const merged = await lane.inTurn(async () => {
      const spareBytes = (await this.#host.spareBytes?.()) ?? Infinity;
      served = this.#compactWaiters.length;
      const { files, soundFiles } = this.#contents;
      let inputs = this.#compactWaiters.some(({ major }) => major) ? files : this.#dueFiles();
      if (inputs.length === 0 && served > 0 && soundFiles.length > 1)
        inputs = cheapestRun(soundFiles, Math.ceil(soundFiles.length / 2) + 1);
      // A peer's write can start a settle, so only an operator's compaction may risk filling the disk.
      const isForced = this.#compactWaiters.some(({ settlesMs }) => settlesMs < 0);
      if (!isForced && inputs.length > 0 && totalBytes(inputs) > spareBytes) {
        throw new WalshipError('DISK_FULL', `The disk has no room for a merged file of ${totalBytes(inputs)} bytes.`);
      }
      // Limits that ended after a waiter's flush may bear on what is in memory.
      const settles = this.#compactWaiters
        .slice(0, served)
        .some(({ settlesMs }) => settlesMs >= 0 && settlesMs === this.#reader.families.pastEndMs);
      return inputs.length > 0 || settles ? this.#merge(lane, inputs, [], settles) : undefined;
    }, this.#stop.signal);
    if (merged) {
      await this.#commit(merged);
      this.#host.work.compactions++;
      this.#host.work.compactedBytes += merged.held.bytes;
    }
    for (const waiter of this.#compactWaiters.splice(0, served)) waiter.resolve();
  }

  async #merge(
    lane: Lane,
    files: readonly HeldFile[],
    memstores: readonly Memstore[],
    mustSettle = false,
    changes: Partial<Job> = {},
  ): Promise<Merged> {
    const { folder, namePrefix, range, horizonMs, nowMs } = this.#options;
    const name = `${namePrefix}-${++this.#filesMade}.${FILE_EXTENSION}`;
    const inputs = [...files.map(({ file }) => file.summary), ...memstores.map(({ summary }) => summary)];
    // The horizon and the other sources are read in one go: whatever is added after this lies above that horizon.
    const others = this.#contents.summaries().filter((summary) => !inputs.includes(summary));
    const limits = foldLimits(horizonMs(), inputs, others);
    const { pastEndMs } = this.#reader.families;
    const settles = mustSettle || (changes.completeMs ?? limits.completeMs) >= pastEndMs;
    const job = {
      ...limits,
      arenas: memstores.map(({ arena }) => arena.share()),
      inputs: files.map(({ file }) => file.path),
      output: join(folder, name),
      range,
      schema: this.#store.schema,
      pastLimits: this.#pastLimits,
      settledMs: Math.max(this.#contents.settledMs, settles ? pastEndMs : -1),
      nowMs: nowMs(),
      keepsMarkers: this.#options.keepsMarkers(),
      newestMs: newestOf(inputs),
      ...changes,
    };
    try {
      await this.#options.trash.beforeCreate(name);
      await lane.run(job, this.#stop.signal);
      if (!this.#isFolderSynced) await syncParents(this.#host.disk, resolve(folder));
      this.#isFolderSynced = true;
      const generation = Math.max(-1, ...[...files, ...memstores].map((source) => source.generation));
      return { held: this.#hold(name, generation, false), files, memstores };
    } catch (error) {
      await this.#delete(name);
      throw error;
    }
  }

  #hold(name: string, generation: number, isGiven: boolean): HeldFile {
    const { folder, range, isShared, newestMs } = this.#options;
    const file = openStoreFile(this.#host.disk, join(folder, name), this.#host.indexes);
    if (!(file instanceof StoreFile)) {
      if (!isGiven) throw damageError(file);
      return { name, file: new UnopenedFile(file, newestMs), bytes: 0, generation, inherited: false, damage: [] };
    }
    try {
      const inherited = isGiven && (isShared(name) || !file.liesWithin(range));
      return { name, file, bytes: file.bytesWithin(range), generation, inherited, damage: [] };
    } catch (error) {
      file.close();
      throw error;
    }
  }

  async #commit(merged: Merged): Promise<void> {
    await this.#commits.run(() => this.#install(merged));
    const replaced = merged.files.filter(({ name }) => !this.#options.isShared(name));
    await Promise.all(replaced.map(({ name }) => this.#delete(name)));
  }

  async #install({ held, files: replaced, memstores }: Merged): Promise<void> {
    const { signal } = this.#stop;
    if (signal.aborted) {
      held.file.close();
      await this.#delete(held.name);
      throw signal.reason;
    }
    const contents = this.#contents;
    const at = memstores.length > 0 ? contents.files.length : Math.max(0, contents.files.indexOf(replaced[0]));
    const files = contents.files.toSpliced(at, replaced.length, held);
    const flushedSequence = memstores.at(-1)?.lastSequence ?? this.#flushedSequence;
    try {
      await this.#options.commit({ files: files.map(({ name }) => name), flushedSequence });
    } catch (error) {
      // Either list may be the stored one now, so the files of both must stay.
      held.file.close();
      this.#halt(error);
      if (!this.isClosed) this.#host.onError(error, this.#store);
      throw error;
    }
    this.#flushedSequence = flushedSequence;
    contents.files = files;
    contents.memstores = contents.memstores.slice(memstores.length);
    this.#reader.forgetThrough(held.generation);
    if (this.#pastLimits.some(({ untilMs }) => untilMs <= contents.settledMs)) this.#setLimits(this.#store.schema);
    for (const { arena } of memstores) arena.release();
    for (const { file } of replaced) file.close();
    this.#tellHost();
    if (this.review()) this.#host.reviewLater();
  }

  async #delete(name: string): Promise<void> {
    const { folder, trash } = this.#options;
    try {
      await this.#host.disk.promises.unlink(join(folder, name));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return this.#host.onError(error, this.#store);
    }
    // An entry that stays in the trash does no harm, and the store must not wait for its owner in order to close.
    trash.afterDelete(name).catch(() => {});
  }

  #fail(error: unknown, waiters: Waiter[]): void {
    this.#host.noteDamage(error);
    for (const waiter of waiters.splice(0)) waiter.reject(error);
    this.#tellHost();
    this.#host.onError(error, this.#store);
  }

  #halt(reason: unknown): void {
    this.#stop.abort(reason);
    for (const waiter of [...this.#flushWaiters.splice(0), ...this.#compactWaiters.splice(0)]) waiter.reject(reason);
    this.#tellHost();
  }

  #tellHost(): void {
    const canShrink = !this.#stop.signal.aborted && !this.#isPaused && this.#compacting.failure === undefined;
    this.#host.storeChanged(this, canShrink && this.#contents.soundFiles.length > FILES_MAX);
  }
}
