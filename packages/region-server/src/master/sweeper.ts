import { join } from 'node:path';
import { Reconciler } from '@walship/coord';
import { type Mutex, messageOf } from '@walship/wire-protocol';
import { isTableFolderName, storeFileWriter, tableFolderName, tablesFolder } from '../state/data-folder.js';
import { paths } from '../state/records.js';
import type { Catalog, TableEntry } from './catalog.js';
import type { MasterContext } from './context.js';

const INTERVAL_MS = 60_000;
/** A table whose regions have not changed is listed only this often, for what a paused server wrote late. */
const UNCHANGED_INTERVAL_MS = 30 * INTERVAL_MS;

/**
 * Deletes what nothing refers to: dropped tables, a split parent's files, and what a crash left half done.
 *
 * It always lists first and judges afterwards, under the lease. What was there and unknown to the one master at that
 * moment can never become needed, so it is safe to delete however long the master is paused before it does.
 */
export class Sweeper {
  readonly #context: MasterContext;
  readonly #catalog: Catalog;
  readonly #changes: Mutex;
  readonly #reconciler: Reconciler;
  readonly #swept = new WeakMap<TableEntry, { readonly versions: string; readonly atMs: number }>();

  constructor(context: MasterContext, catalog: Catalog, changes: Mutex) {
    this.#context = context;
    this.#catalog = catalog;
    this.#changes = changes;
    this.#reconciler = new Reconciler(context.session, () => this.#sweep(), {
      intervalMs: INTERVAL_MS,
      onError: (error) => this.#warn(error),
    });
  }

  trigger(): void {
    this.#reconciler.trigger();
  }

  close(): Promise<void> {
    return this.#reconciler.close();
  }

  async #sweep(): Promise<void> {
    await this.#sweepTables();
    for (const table of this.#catalog.tables) await this.#sweepFiles(table);
    await this.#sweepLogs();
  }

  async #sweepTables(): Promise<void> {
    const { session, dataDir, lease } = this.#context;
    const folders = (await this.#list(tablesFolder(dataDir))).filter(isTableFolderName);
    const incarnations = await session.childNames(paths.incarnations);
    await lease.held();
    // Behind any creation under way, whose regions exist before its table does.
    const schemas = await this.#changes.run(async () => this.#catalog.tables.map(({ record }) => record.value.schema));
    const usedFolders = new Set(schemas.map(tableFolderName));
    const usedIncarnations = new Set(schemas.map(({ incarnation }) => incarnation));
    for (const name of folders) if (!usedFolders.has(name)) await this.#remove(join(tablesFolder(dataDir), name));
    for (const name of incarnations) if (!usedIncarnations.has(name)) await session.deleteTree(paths.regions(name));
  }

  async #sweepFiles(table: TableEntry): Promise<void> {
    const { dataDir, lease, signal } = this.#context;
    if (signal.aborted) return;
    const versions = [...table.regions].map(([id, { record }]) => `${id} ${record.version}`).join();
    const last = this.#swept.get(table);
    if (last?.versions === versions && performance.now() < last.atMs + UNCHANGED_INTERVAL_MS) return;
    const folder = join(tablesFolder(dataDir), tableFolderName(table.record.value.schema));
    const names = await this.#list(folder);
    await lease.held();
    const used = new Set([...table.regions.values()].flatMap(({ record }) => record.value.files));
    const garbage = names.filter((name) => {
      const writer = storeFileWriter(name);
      if (!writer || used.has(name)) return false;
      // The present owner's files may be about to be committed.
      return writer.epoch < (table.regions.get(writer.region)?.record.value.epoch ?? Number.POSITIVE_INFINITY);
    });
    let isClean = true;
    for (const name of garbage) if (!(await this.#remove(join(folder, name)))) isClean = false;
    if (isClean) this.#swept.set(table, { versions, atMs: performance.now() });
  }

  /** A server that woke after it was recovered and forgotten may have left a file that was never on record. */
  async #sweepLogs(): Promise<void> {
    const { session, logs, onArchived } = this.#context;
    const owners = await logs.listOwners();
    await session.sync();
    const recorded = await session.childNames(paths.logs);
    for (const owner of owners.filter((name) => !recorded.includes(name))) {
      await logs.archive(owner);
      onArchived();
    }
  }

  async #list(folder: string): Promise<string[]> {
    try {
      return await this.#context.disk.promises.readdir(folder);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
      throw error;
    }
  }

  /** What cannot be deleted yet, such as an open file on NFS, holds back nothing else. */
  async #remove(path: string): Promise<boolean> {
    try {
      await this.#context.disk.promises.rm(path, { recursive: true, force: true });
      return true;
    } catch (error) {
      this.#warn(error);
      return false;
    }
  }

  #warn(error: unknown): void {
    this.#context.logger.warn({}, `Could not delete unused files: ${messageOf(error)}`);
  }
}
