import { BATCH_ROWS } from './driver.js';

/** From this many rows up, the warm-up and the other workloads have their full, fixed size. */
const FULL_SIZE_ROWS = 1_000_000;

export interface Digest {
  readonly rows: number;
  /** Of every key and value. */
  readonly checksum: number;
}

/** A source and its peer, of any product. Each method drives them through that product's own client. */
export interface Pair {
  create(table: string): Promise<unknown>;
  drop(table: string): Promise<unknown>;
  batches(table: string, rows: number): Promise<unknown>;
  singlePuts(table: string, rows: number): Promise<unknown>;
  /** Resolves once the peer has what was written. It may write a row to find that out. */
  delivered(table: string): Promise<unknown>;
  pause(): Promise<unknown>;
  resume(): Promise<unknown>;
  gets(table: string, rows: number, calls: number): Promise<unknown>;
  scan(table: string): Promise<unknown>;
  /** Under 1,000 puts a second: milliseconds from sending a put to reading it on the peer. */
  lags(table: string, durationMs: number): Promise<number[]>;
  digest(table: string, side: 'source' | 'peer'): Promise<Digest>;
}

export interface Figures {
  replicatedRowsPerSecond?: number;
  getsPerSecond?: number;
  scannedRowsPerSecond?: number;
  unshippedRowsPerSecond?: number;
  drainedRowsPerSecond?: number;
  replicatedPutsPerSecond?: number;
  lagMs?: { readonly p50: number; readonly p99: number; readonly samples: number };
}

export const WORKLOADS = ['load', 'reads', 'drain', 'puts', 'lag'] as const;
export type Workload = (typeof WORKLOADS)[number];

/** `reads` has no run of its own: it reads the table of `load`. */
export type Run = Exclude<Workload, 'reads'>;

export function runsFor(wanted: readonly Workload[]): Run[] {
  return [
    ...new Set(WORKLOADS.filter((name) => wanted.includes(name)).map((name) => (name === 'reads' ? 'load' : name))),
  ];
}

/** Runs workloads on a pair, each time in a new table, and checks that the peer ends with what the source has. */
export class Workloads {
  readonly #pair: Pair;
  readonly #rows: number;
  readonly #wanted: readonly Workload[];
  #tables = 0;

  constructor(pair: Pair, rows: number, wanted: readonly Workload[]) {
    this.#pair = pair;
    this.#rows = Math.round(rows / BATCH_ROWS) * BATCH_ROWS;
    this.#wanted = wanted;
  }

  /** Lets the compilers of the servers and the client see each wanted workload. */
  async warmUp(): Promise<void> {
    const [pair, rows] = [this.#pair, this.#scaled(2_000_000)];
    const wants = (...names: Workload[]): boolean => names.some((name) => this.#wanted.includes(name));
    const calls = this.#scaled(200_000);
    await this.#inTable(rows, async (table) => {
      await pair.batches(table, rows);
      if (wants('reads')) await pair.gets(table, rows, calls);
    });
    if (wants('puts', 'lag')) await this.#inTable(calls, (table) => pair.singlePuts(table, calls));
    if (wants('lag')) await this.#inTable(0, (table) => pair.lags(table, this.#scaled(30_000)));
  }

  run(workload: Run): Promise<Figures> {
    const [pair, rows, calls] = [this.#pair, this.#rows, this.#scaled(300_000)];
    const replicated = (table: string, count: number, write: () => Promise<unknown>): Promise<number> =>
      perSecond(count, () => write().then(() => pair.delivered(table)));
    switch (workload) {
      case 'load':
        return this.#inTable(rows, async (table) => ({
          replicatedRowsPerSecond: await replicated(table, rows, () => pair.batches(table, rows)),
          ...(this.#wanted.includes('reads') && {
            getsPerSecond: await secondPass(calls, () => pair.gets(table, rows, calls)),
            scannedRowsPerSecond: await secondPass(rows, () => pair.scan(table)),
          }),
        }));
      case 'drain':
        return this.#inTable(rows, async (table) => {
          await pair.pause();
          return {
            unshippedRowsPerSecond: await perSecond(rows, () => pair.batches(table, rows)),
            drainedRowsPerSecond: await replicated(table, rows, () => pair.resume()),
          };
        });
      case 'puts':
        return this.#inTable(calls, async (table) => ({
          replicatedPutsPerSecond: await replicated(table, calls, () => pair.singlePuts(table, calls)),
        }));
      case 'lag':
        return this.#inTable(0, async (table) => {
          const sorted = (await pair.lags(table, this.#scaled(15_000))).sort((a, b) => a - b);
          const at = (share: number): number => Number(sorted[Math.floor(share * sorted.length)].toFixed(2));
          return { lagMs: { p50: at(0.5), p99: at(0.99), samples: sorted.length } };
        });
    }
  }

  #scaled(size: number): number {
    return Math.ceil((size * Math.min(1, this.#rows / FULL_SIZE_ROWS)) / BATCH_ROWS) * BATCH_ROWS;
  }

  async #inTable<Result>(rowsMin: number, work: (table: string) => Promise<Result>): Promise<Result> {
    const [pair, table] = [this.#pair, `bench${++this.#tables}`];
    await pair.create(table);
    const result = await work(table);
    // HBase applies a batch's rows side by side, so one mark can overtake them. A second cannot.
    for (let marks = 0; marks < 2; marks++) await pair.delivered(table);
    const [source, peer] = await Promise.all([pair.digest(table, 'source'), pair.digest(table, 'peer')]);
    if (peer.rows < rowsMin || peer.rows !== source.rows || peer.checksum !== source.checksum) {
      const found = `${JSON.stringify(source)} on the source and ${JSON.stringify(peer)} on the peer`;
      throw new Error(`After ${rowsMin} rows were written, table ${table} has ${found}.`);
    }
    await pair.drop(table);
    return result;
  }
}

async function perSecond(items: number, work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return Math.round((items * 1000) / (performance.now() - startMs));
}

async function secondPass(items: number, work: () => Promise<unknown>): Promise<number> {
  await work();
  return perSecond(items, work);
}
