import type { TableSchema } from '@walship/cells';
import type { SinkRecord } from '@walship/peer-link';
import { schemaEvent, type TableEvent } from '@walship/replication-sink';
import type { EditRecord } from '@walship/wire-protocol';

/** Past this many, all is forgotten: tables are looked up, and the sink is told of them, again. */
const ENTRIES_MAX = 50_000;

/** The schemas that one sink's changes were logged under, and which of them it has been told of. */
export class Schemas {
  readonly #readTables: () => Promise<readonly TableSchema[]>;
  /** The latest known, by incarnation. */
  readonly #schemas = new Map<string, TableSchema>();
  /** Those for which the log will show every change from the known schema on. */
  readonly #followedRegions = new Set<string>();
  /** Events, by version. */
  readonly #told = new Set<string>();

  constructor(readTables: () => Promise<readonly TableSchema[]>) {
    this.#readTables = readTables;
  }

  readonly of = ({ incarnation }: EditRecord): TableSchema | undefined => this.#schemas.get(incarnation);

  /** A log is about to be read from its middle, perhaps past a change that this server has not seen. */
  doubt(): void {
    this.#followedRegions.clear();
  }

  isNews({ notice }: SinkRecord): boolean {
    return notice !== undefined && !this.#told.has(notice.event.version);
  }

  /** Learns the schemas of some records, and gives the events that must come before their changes. */
  async untold(records: readonly SinkRecord[]): Promise<TableEvent[]> {
    if (this.#told.size + this.#followedRegions.size > ENTRIES_MAX) {
      for (const known of [this.#told, this.#followedRegions]) known.clear();
    }
    const events: TableEvent[] = [];
    /** Each region's incarnation. */
    const regions = new Map<string, string>();
    for (const { notice, region, incarnation, block } of records) {
      if (notice) {
        events.push(notice.event);
        this.#learn(notice.event.schema);
        this.#followedRegions.add(notice.region);
      } else if (block.length > 0) regions.set(region, incarnation);
    }
    const unfollowed = [...regions].filter(([region]) => !this.#followedRegions.has(region));
    if (unfollowed.length > 0) await this.#lookUp(new Map(unfollowed));
    for (const incarnation of new Set(regions.values())) {
      const schema = this.#schemas.get(incarnation);
      if (schema) events.push(schemaEvent(schema));
    }
    const untold = events.filter(({ version }) => !this.#told.has(version));
    return [...new Map(untold.map((event) => [event.version, event])).values()];
  }

  onTold(events: readonly TableEvent[]): void {
    for (const { version } of events) this.#told.add(version);
  }

  async #lookUp(regions: ReadonlyMap<string, string>): Promise<void> {
    const wanted = new Set(regions.values());
    for (const schema of await this.#readTables()) if (wanted.has(schema.incarnation)) this.#learn(schema);
    for (const region of regions.keys()) this.#followedRegions.add(region);
  }

  #learn(schema: TableSchema | null): void {
    if (!schema || schema.version <= (this.#schemas.get(schema.incarnation)?.version ?? 0)) return;
    // The oldest is the likeliest to be of a table that is gone.
    if (this.#schemas.size >= ENTRIES_MAX) {
      this.#schemas.delete(this.#schemas.keys().next().value as string);
      this.doubt();
    }
    this.#schemas.set(schema.incarnation, schema);
  }
}
