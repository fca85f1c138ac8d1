import { type Batch, type Marks, type Refill, type SinkContext, SinkError } from '@walship/replication-sink';
import { culpritOf, type Database, type Transaction } from './database.js';
import type { Layout } from './layout.js';
import { advanceMark, readMarks } from './marks.js';
import { Refilling } from './refill.js';
import { byTable, type TableWork, writeTable } from './table-work.js';

/** One server's writes for one peer. A transaction for each table: holding one lock at a time, servers cannot deadlock. */
export class Writer {
  readonly #database: Database;
  readonly #layout: Layout;
  readonly #peer: string;
  readonly #timeline: number;
  #hasBegunRefill = false;

  constructor(database: Database, layout: Layout, { peer, timeline }: SinkContext) {
    this.#database = database;
    this.#layout = layout;
    this.#peer = peer.identity;
    this.#timeline = timeline;
  }

  async write(batch: Batch): Promise<void> {
    const { refill } = batch;
    const tables = byTable(batch);
    if (refill && !this.#hasBegunRefill) {
      await this.#commit(batch, (transaction) => this.#refilling(transaction, refill).begin(this.#timeline));
      this.#hasBegunRefill = true;
    } else if (batch.mark && tables.size === 0) await this.#commit(batch, async () => {});
    for (const [table, work] of tables) await this.#writeTable(batch, table, work);
    if (!refill?.isComplete) return;
    for (const table of await this.#commit(batch, (transaction) => this.#refilling(transaction, refill).dueTables())) {
      await this.#commit(batch, (transaction) => this.#refilling(transaction, refill).sweep(table));
    }
  }

  readMarks(): Promise<Marks> {
    return readMarks(this.#database, this.#layout, this.#peer);
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  async #writeTable(batch: Batch, table: string, work: TableWork): Promise<void> {
    const { refill } = batch;
    let isWritten = false;
    try {
      await this.#transact(batch, async (transaction) => {
        await writeTable(transaction, this.#layout, work, refill && this.#refilling(transaction, refill));
        isWritten = true;
      });
    } catch (error) {
      const [culprit, problem] = [culpritOf(error), this.#database.describe(error)];
      // A plain error has the host search for the change.
      if (culprit === 'change') throw new Error(problem);
      // Past the table's own statements the mark may have been advanced, so the write must fail as a whole.
      if (culprit === 'database' || isWritten) throw new SinkError(problem);
      batch.reject(table, problem);
    }
  }

  /** For work that is no table's and no change's fault. */
  #commit<T>(batch: Batch, work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#transact(batch, work).catch((error) => Promise.reject(new SinkError(this.#database.describe(error))));
  }

  #transact<T>({ signal, mark }: Batch, work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#database.transact(signal, async (transaction) => {
      const result = await work(transaction);
      if (mark) await advanceMark(transaction, this.#layout, this.#peer, mark);
      return result;
    });
  }

  #refilling(transaction: Transaction, refill: Refill): Refilling {
    return new Refilling(transaction, this.#layout, this.#peer, refill);
  }
}
