import { createReadStream, existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { type Database, printable } from '@walship/client';
import { changesOf, decodeLogRecord, type EditRecord, Mirror, type TableEvent } from '@walship/replication-sink';
import type { TargetRow } from '@walship/replication-sink/conformance';
import type { Testbed } from '../testbed.js';
import type { Journal } from './journal.js';

const WITNESS = JSON.stringify(new URL('witness.mjs', import.meta.url));

/** A sink that the source ships to during a run. */
export interface ChaosSink {
  /** Also its peer's id. */
  readonly name: string;
  /** The text of a module whose default export is the sink. Each server loads it, so it imports by absolute URL. */
  readonly module: string;
  /** What the target holds of a table, as for the conformance suite. Without it, only what the sink took is judged. */
  read?(table: string): Iterable<TargetRow> | Promise<Iterable<TargetRow>>;
  /** Called once, midway through the faults. Resolves when the target is back. */
  restartTarget?(): Promise<unknown>;
}

const UNSTEADY: ChaosSink = { name: 'unsteady', module: `export { unsteady as default } from ${WITNESS};` };

/** The source's sink peers, and the verdict on what reached them. */
export class SinkPeers {
  readonly #sinks: readonly ChaosSink[];
  readonly #bed: Testbed;
  readonly #journal: Journal;
  #restarts: Promise<unknown> | undefined;

  constructor(bed: Testbed, journal: Journal, sinks: readonly ChaosSink[] = []) {
    this.#sinks = [UNSTEADY, ...sinks];
    this.#bed = bed;
    this.#journal = journal;
  }

  get ids(): string[] {
    return this.#sinks.map(({ name }) => name);
  }

  /** Gives the arguments that define the sinks on a server. */
  async configure(): Promise<string[]> {
    const entries: string[] = [];
    for (const { name, module } of this.#sinks) {
      await writeFile(this.#bed.path(`sink-${name}.mjs`), module);
      const sink = `(await import('./sink-${name}.mjs')).default`;
      entries.push(`'${name}': witnessed(${sink}, ${JSON.stringify(this.#takenPath(name))})`);
    }
    const path = this.#bed.path('sinks.config.mjs');
    await writeFile(
      path,
      `import { witnessed } from ${WITNESS};\nexport default { sinks: { ${entries.join(', ')} } };\n`,
    );
    return ['--config', path];
  }

  async add({ admin }: Database): Promise<void> {
    for (const id of this.ids) await admin.addPeer(id, { sink: id });
  }

  /** Only the first call restarts them. Never rejects. */
  restartTargets(): Promise<unknown> {
    this.#restarts ??= Promise.all(this.#sinks.map((sink) => sink.restartTarget?.())).catch((error) =>
      this.#journal.violate('drains', `A sink's target did not restart: ${error}`),
    );
    return this.#restarts;
  }

  /** Once every sink has drained. */
  async judge(db: Database, tables: readonly string[]): Promise<void> {
    for (const sink of this.#sinks) {
      const taken = await this.#checkOrder(sink.name, db.cluster.clusterId);
      for (const table of tables) {
        const expected = await scanScoped(db, table);
        this.#compare(`What sink ${sink.name} took of ${table}`, linesOf(taken.rows(table)), expected);
        if (!sink.read) continue;
        this.#compare(`Sink ${sink.name}'s target for ${table}`, linesOf(await sink.read(table)), expected);
      }
    }
  }

  /** The source stamps a row's changes in commit order, so each that is new must have the row's highest version yet. */
  async #checkOrder(name: string, clusterId: string): Promise<Mirror> {
    const mirror = new Mirror();
    const ids = new Set<string>();
    const highest = new Map<string, string>();
    for await (const { tableEvents, records } of takenBatches(this.#takenPath(name))) {
      mirror.add({ tableEvents });
      for (const change of changesOf(records, { clusterId })) {
        const { id, version, table, incarnation, origin, copied } = change;
        this.#journal.seen.add(ids.has(id) ? 'repeats at sinks' : 'changes at sinks');
        if (ids.has(id)) continue;
        ids.add(id);
        mirror.add({ changes: [change] });
        if (copied || origin !== clusterId) continue;
        const row = `${printable(change.row)} of ${table} ${incarnation}`;
        const before = highest.get(row) ?? '';
        if (version > before) highest.set(row, version);
        else
          this.#journal.violate('ordered', `Sink ${name} first had change ${version} of row ${row} after ${before}.`);
      }
    }
    return mirror;
  }

  #compare(what: string, found: ReadonlySet<string>, expected: ReadonlySet<string>): void {
    for (const line of expected) if (!found.has(line)) this.#journal.violate('mirrored', `${what} lacks ${line}`);
    for (const line of found) if (!expected.has(line)) this.#journal.violate('mirrored', `${what} also has ${line}`);
  }

  #takenPath(name: string): string {
    return this.#bed.path(`sink-${name}.taken`);
  }
}

export async function* takenBatches(
  path: string,
): AsyncGenerator<{ tableEvents: TableEvent[]; records: EditRecord[] }> {
  if (!existsSync(path)) return;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    // A torn line is of a write that was never acknowledged.
    if (!/"records":\[[^\]]*\]\}$/.test(line)) continue;
    const { tableEvents, records } = JSON.parse(line);
    yield { tableEvents, records: records.map((text: string) => decodeLogRecord(Buffer.from(text, 'base64'))) };
  }
}

async function scanScoped(db: Database, table: string): Promise<Set<string>> {
  const { families } = await db.admin.describeTable(table);
  const columns = families.filter(({ replicationScope }) => replicationScope === 1).map(({ name }) => name);
  const rows = await db.table(table).scan({ columns, versions: 1000 }).toArray();
  return linesOf(rows.map(({ key, cells }) => ({ row: key, cells })));
}

export function linesOf(rows: Iterable<TargetRow>): Set<string> {
  const text = (bytes: Uint8Array): string => printable(Buffer.from(bytes));
  return new Set(
    [...rows].flatMap(({ row, cells }) =>
      [...cells].map(
        (cell) => `${text(row)} ${cell.family}:${text(cell.qualifier)}@${cell.timestamp}=${text(cell.value)}`,
      ),
    ),
  );
}
