import { setTimeout as sleep } from 'node:timers/promises';
import type { Table } from '@walship/client';

/** Each is the first letter of one region's rows. */
export const LANES = ['a', 'b', 'c', 'd', 'e', 'f'];
const PAUSE_MS = 60;
const STEPS_MAX = 10_000;
const DELETE_EVERY = 5;

/** What one client saw. Times are from the machine's monotonic clock, which all test hosts share. */
export interface History {
  /** By counter row: when each of its steps was acknowledged. */
  readonly acknowledged: Record<string, bigint[]>;
  readonly reads: { counter: string; value: number; startedNs: bigint }[];
  readonly errors: string[];
}

const rowOf = (counter: string, step: number): string => `${counter}/${step}`;
const contentOf = (row: string): string => row.padEnd(700, row);

/**
 * In every region, one loop writes and one reads. A step of the first puts a new row, now and then deletes the row
 * before, and increments a counter. The second reads the counter of another client, so it goes on while writes hang.
 */
export class Load {
  readonly history: History = { acknowledged: {}, reads: [], errors: [] };
  readonly #table: Table;
  readonly #loops: Promise<void>[];
  #isStopping = false;

  constructor(table: Table, name: string, otherName: string) {
    this.#table = table;
    this.#loops = LANES.flatMap((lane) => {
      this.history.acknowledged[`${lane}/${name}`] = [];
      return [
        this.#repeat((step) => this.#write(`${lane}/${name}`, step)),
        this.#repeat(() => this.#read(`${lane}/${otherName}`)),
      ];
    });
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await Promise.all(this.#loops);
  }

  async #repeat(work: (step: number) => Promise<void>): Promise<void> {
    try {
      for (let step = 1; step <= STEPS_MAX && !this.#isStopping; step++) {
        await work(step);
        await sleep(PAUSE_MS);
      }
    } catch (error) {
      this.history.errors.push(`${error}`);
    }
  }

  async #write(counter: string, step: number): Promise<void> {
    const row = rowOf(counter, step);
    const [count] = await Promise.all([
      this.#table.increment(counter, 'f:q', 1),
      this.#table.put(row, { 'f:q': contentOf(row) }),
      step % DELETE_EVERY === 0 && this.#table.delete(rowOf(counter, step - 1)),
    ]);
    if (Number(count) !== step) throw new Error(`Increment ${step} of ${counter} gave ${count}.`);
    this.history.acknowledged[counter].push(process.hrtime.bigint());
  }

  async #read(counter: string): Promise<void> {
    const startedNs = process.hrtime.bigint();
    const value = Number((await this.#table.get(counter))?.counter('f:q') ?? 0);
    this.history.reads.push({ counter, value, startedNs });
  }
}

/** The rows that a client's acknowledged steps leave, with their values in hex. */
export function expectedRows({ acknowledged }: History): [row: string, value: string][] {
  return Object.entries(acknowledged).flatMap(([counter, { length: steps }]) => {
    const rows: [string, string][] = steps > 0 ? [[counter, steps.toString(16).padStart(16, '0')]] : [];
    for (let step = 1; step <= steps; step++) {
      const row = rowOf(counter, step);
      if (step === steps || (step + 1) % DELETE_EVERY !== 0)
        rows.push([row, Buffer.from(contentOf(row)).toString('hex')]);
    }
    return rows;
  });
}

/** The reads that missed an increment which was acknowledged before they began. */
export function staleReads(reader: History, writer: History): History['reads'] {
  return reader.reads.filter(({ counter, value, startedNs }) => writer.acknowledged[counter][value] < startedNs);
}
