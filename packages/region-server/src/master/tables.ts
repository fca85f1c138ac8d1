import { randomBytes } from 'node:crypto';
import { decodeNode, type Operation } from '@walship/coord';
import {
  type AlterTableRequest,
  type Answer,
  type CreateTableRequest,
  canonicalTableName,
  endOfLimits,
  generationOf,
  type Handlers,
  type Mutex,
  namespaceOf,
  type RequestOf,
  retry,
  type TableSchema,
  WalshipError,
} from '@walship/wire-protocol';
import { tableFolderName } from '../state/data-folder.js';
import { paths, type RegionRecord, type TableRecord, type TrashRecord } from '../state/records.js';
import { createNode, setNode } from '../state/znodes.js';
import type { Assigner } from './assigner.js';
import { type Catalog, newRegionId, type TableEntry } from './catalog.js';
import type { MasterContext } from './context.js';
import { logDrops, noteOfDrop } from './drop-log.js';
import type { Namespaces } from './namespaces.js';
import { type ClockLeads, NO_LEADS, namesLimits, PAST_LIMITS_MAX, pastLimitsAfter } from './past-limits.js';
import { changedSchema, checkedSplits, emptySchema } from './schema-changes.js';

const REQUEST_IDS_KEPT = 16;

type TableMethod =
  'locate' | 'listTables' | 'createTable' | 'alterTable' | 'setTableEnabled' | 'dropTable' | 'truncateTable';

export interface TablesOptions {
  readonly catalog: Catalog;
  readonly assigner: Assigner;
  readonly namespaces: Namespaces;
  /** Held while ZooKeeper is changed, and never while a server is waited for. */
  readonly changes: Mutex;
  /** A table's files and znodes have become garbage. */
  readonly onDropped: () => void;
}

/** Each change to a table commits in one write to its znode. What comes before is garbage until then. */
export class Tables {
  readonly #context: MasterContext;
  readonly #options: TablesOptions;
  readonly #catalog: Catalog;

  constructor(context: MasterContext, options: TablesOptions) {
    this.#context = context;
    this.#options = options;
    this.#catalog = options.catalog;
  }

  readonly handlers: Handlers<TableMethod> = {
    locate: ({ table }) => this.#locate(this.#catalog.table(table)),
    listTables: () => ({ tables: this.#catalog.tables.map(shownSchemaOf).sort((a, b) => (a.name < b.name ? -1 : 1)) }),
    createTable: (request) => this.#create(request),
    alterTable: (request) => this.#alter(request),
    setTableEnabled: (request) => this.#setEnabled(request),
    dropTable: ({ table }) => this.#drop(table),
    truncateTable: (request) => this.#truncate(request),
  };

  #locate(table: TableEntry): Answer<'locate'> {
    const { live } = this.#options.assigner;
    const regions = [...table.regions.values()].map(({ id, start, stop, problem, record }) => {
      const { server } = record.value;
      return { id, start, stop, problem, server: server !== null && live.has(server) && !problem ? server : null };
    });
    return { schema: shownSchemaOf(table), regions: regions.sort((a, b) => a.start.compare(b.start)) };
  }

  async #create(request: CreateTableRequest): Promise<object> {
    const name = canonicalTableName(request.table);
    const table = await this.#options.changes.run(async () => {
      const existing = this.#catalog.findTable(name);
      if (existing && hasSeen(existing, request)) return existing;
      if (existing)
        throw new WalshipError('TABLE_EXISTS', `Table already exists: ${name}!`, { details: { table: name } });
      if (namespaceOf(name) === 'hbase') throw new WalshipError('BAD_REQUEST', 'The namespace hbase is reserved.');
      await this.#options.namespaces.get(namespaceOf(name));
      const schema = changedSchema(emptySchema(name, await this.#newIncarnation()), request);
      await this.#createRegions(schema, checkedSplits(request.splits ?? []));
      const record: TableRecord = { schema, droppedFamilies: [], requestIds: [request.requestId] };
      await this.#context.state.commit(createNode(paths.table(name), record));
      await this.#catalog.loadTable(name);
      return this.#catalog.table(name);
    });
    await this.#options.assigner.opened([...table.regions.values()]);
    return {};
  }

  async #alter(request: AlterTableRequest): Promise<Answer<'alterTable'>> {
    const named = (request.families ?? []).map(({ name }) => name);
    const dropped = request.dropFamilies ?? [];
    const both = named.find((name) => dropped.includes(name));
    if (both !== undefined) throw new WalshipError('BAD_REQUEST', `The family ${both} is both changed and dropped.`);

    const before = this.#catalog.table(request.table).record;
    const revives = ({ droppedFamilies }: TableRecord): boolean => named.some((name) => droppedFamilies.includes(name));
    const purgedAtMs = revives(before.value) ? await this.#purge(this.#catalog.table(request.table)) : 0;
    const generations = new Map(before.value.droppedFamilies.map((name) => [name, purgedAtMs + 1]));
    const isFull = namesLimits(request) && (before.value.schema.pastLimits?.length ?? 0) >= PAST_LIMITS_MAX;
    const settledMs = isFull ? await this.#settle(this.#catalog.table(request.table)) : -1;
    const leads = await (namesLimits(request) ? this.#tellOwners(this.#catalog.table(request.table)) : NO_LEADS);

    const table = await this.#options.changes.run(async () => {
      const table = this.#catalog.table(request.table);
      if (hasSeen(table, request)) return table;
      const { value } = table.record;
      if (revives(value) && table.record !== before) {
        throw new WalshipError('BUSY', `Table ${value.schema.name} was changed by another request meanwhile.`);
      }
      const { pastLimits: past = [], ...schema } = changedSchema(value.schema, request, generations);
      const pastLimits = pastLimitsAfter(past, value.schema, schema, leads).filter(
        ({ untilMs }) => untilMs > settledMs,
      );
      await this.#update(table, {
        schema: pastLimits.length > 0 ? { ...schema, pastLimits } : schema,
        droppedFamilies: [...value.droppedFamilies.filter((name) => !named.includes(name)), ...dropped],
        requestIds: withRequest(value, request),
      });
      return table;
    });
    await this.#tellOwners(table);
    return { regions: table.regions.size };
  }

  async #setEnabled({ table: name, enabled }: RequestOf<'setTableEnabled'>): Promise<object> {
    const table = await this.#options.changes.run(async () => {
      const table = this.#catalog.table(name);
      const schema = schemaOf(table);
      if (schema.enabled === enabled) return table;
      const changed = { ...schema, enabled, version: schema.version + 1 };
      await this.#update(table, { ...table.record.value, schema: changed });
      return table;
    });
    await this.#tellOwners(table);
    return {};
  }

  async #drop(name: string): Promise<object> {
    const table = await this.#options.changes.run(async () => {
      const table = this.#catalog.table(name);
      const schema = schemaOf(table);
      if (schema.enabled) {
        const details = { table: schema.name };
        throw new WalshipError('TABLE_ENABLED', `Table ${schema.name} is enabled. Disable it first.`, { details });
      }
      await this.#context.state.commit(trashing(schema), noteOfDrop(schema), {
        type: 'delete',
        path: paths.table(schema.name),
      });
      await this.#catalog.loadTable(schema.name);
      await logDrops(this.#context);
      return table;
    });
    await this.#tellOwners(table);
    this.#options.onDropped();
    return {};
  }

  async #truncate(request: RequestOf<'truncateTable'>): Promise<object> {
    const [old, table] = await this.#options.changes.run(async () => {
      const old = this.#catalog.table(request.table);
      if (hasSeen(old, request)) return [old, old];
      const { value, version } = old.record;
      const incarnation = await this.#newIncarnation();
      const renewed = { incarnation, createdAtMs: Date.now(), version: value.schema.version + 1 };
      const { scopedAt: _, alteredAtMs: __, pastLimits: ___, ...kept } = value.schema;
      const schema = { ...kept, ...renewed, enabled: true };
      const starts = this.#locate(old).regions.map(({ start }) => start);
      await this.#createRegions(schema, request.keepSplits ? starts.slice(1) : []);
      const record: TableRecord = { schema, droppedFamilies: [], requestIds: withRequest(value, request) };
      await this.#context.state.commit(trashing(value.schema), setNode(paths.table(schema.name), record, version));
      await this.#catalog.loadTable(schema.name);
      return [old, this.#catalog.table(schema.name)];
    });
    await this.#tellOwners(old);
    this.#options.onDropped();
    await this.#options.assigner.opened([...table.regions.values()]);
    return {};
  }

  async #createRegions({ incarnation }: TableSchema, splits: readonly Buffer[]): Promise<void> {
    const { state } = this.#context;
    await state.commit(createNode(paths.regions(incarnation), {}));
    const bounds = ['', ...splits.map((key) => key.toString('base64')), ''];
    const empty = { server: null, epoch: 0, files: [], flushedSequence: 0, clockMs: 0, receipts: '' };
    await Promise.all(
      bounds.slice(1).map((stop, index) => {
        const record: RegionRecord = { start: bounds[index], stop, ...empty, replay: [], predecessors: [] };
        return state.commit(createNode(paths.region(incarnation, newRegionId()), record));
      }),
    );
  }

  /** It begins with a time that is later than the last one's, whatever the masters' clocks say. */
  async #newIncarnation(): Promise<string> {
    const { session, state } = this.#context;
    const node = await session.get(paths.incarnations);
    const last = node?.data.length ? decodeNode<{ timeMs: number }>(node.data, paths.incarnations) : { timeMs: 0 };
    const timeMs = Math.max(Date.now(), last.timeMs + 1);
    await state.commit(setNode(paths.incarnations, { timeMs }, node?.stat.version));
    return timeMs.toString(16).padStart(12, '0') + randomBytes(2).toString('hex');
  }

  async #update(table: TableEntry, changed: TableRecord): Promise<void> {
    const { createdAtMs, alteredAtMs = createdAtMs } = changed.schema;
    // No earlier than a generation, so that the next one of that name is higher whatever the clocks say.
    const nowMs = Math.max(alteredAtMs, Date.now(), generationOf(changed.schema));
    const value = { ...changed, schema: { ...changed.schema, alteredAtMs: nowMs } };
    const { version } = table.record;
    await this.#context.state.commit(setNode(paths.table(value.schema.name), value, version));
    table.record = { value, version: version + 1 };
  }

  /** Resolves once each owner has caught up or died. A later owner reads the schema as it opens. */
  async #tellOwners(table: TableEntry): Promise<ClockLeads> {
    const { cluster, signal } = this.#context;
    const owners = new Set([...table.regions.values()].map(({ record }) => record.value.server));
    const tell = async (owner: string | null): Promise<ClockLeads> => {
      if (owner === null || !this.#options.assigner.live.has(owner)) return NO_LEADS;
      const { clockMs, wallMs } = await cluster.call(owner, 'refreshTable', { table: schemaOf(table).name });
      return { stampsMs: clockMs - Date.now(), wallMs: wallMs - Date.now() };
    };
    const leads = await Promise.all([...owners].map((owner) => retry(() => tell(owner), { signal })));
    const furthest = (clock: keyof ClockLeads): number => Math.max(0, ...leads.map((lead) => lead[clock]));
    return { stampsMs: furthest('stampsMs'), wallMs: furthest('wallMs') };
  }

  /** Rewrites every file without the cells of dropped families. Gives a time that no log record of theirs is after. */
  async #purge(table: TableEntry): Promise<number> {
    const { cluster } = this.#context;
    await this.#inEachRegion(table, async (server, region) => {
      await cluster.call(server, 'flush', { region });
      await cluster.call(server, 'compact', { region, major: true });
    });
    const { stampsMs } = await this.#tellOwners(table);
    return Math.max(schemaOf(table).alteredAtMs ?? 0, Date.now() + stampsMs);
  }

  /** Gives the time up to which no region needs the past limits any more. */
  async #settle(table: TableEntry): Promise<number> {
    const { cluster } = this.#context;
    const endMs = endOfLimits(schemaOf(table).pastLimits);
    await this.#inEachRegion(table, (server, region) =>
      cluster.call(server, 'compact', { region, major: true, settle: true }),
    );
    return endMs;
  }

  async #inEachRegion(table: TableEntry, work: (server: string, region: string) => Promise<unknown>): Promise<void> {
    await this.#tellOwners(table);
    // Iterating the live map also visits the daughters of a region that splits meanwhile.
    for (const region of table.regions.values()) {
      do await this.#options.assigner.opened([region]);
      while (this.#catalog.has(region) && region.record.value.server === null);
      if (this.#catalog.has(region)) await work(region.record.value.server as string, region.id);
    }
  }
}

/** Commit it with the drop or the truncate. Nothing else lets a table's folder be deleted. */
function trashing(schema: TableSchema): Operation {
  return createNode(paths.trashed(schema.incarnation), { folder: tableFolderName(schema) } satisfies TrashRecord);
}

/** Clients have no use for the past limits. */
function shownSchemaOf(table: TableEntry): TableSchema {
  const { pastLimits: _, ...shown } = schemaOf(table);
  return shown;
}

function schemaOf(table: TableEntry): TableSchema {
  return table.record.value.schema;
}

function hasSeen(table: TableEntry, { requestId }: { readonly requestId: string }): boolean {
  return table.record.value.requestIds.includes(requestId);
}

function withRequest({ requestIds }: TableRecord, { requestId }: { readonly requestId: string }): string[] {
  return [...requestIds, requestId].slice(-REQUEST_IDS_KEPT);
}
