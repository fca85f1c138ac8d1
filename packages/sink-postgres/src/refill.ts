/**
 * A refill replaces the mirror row by row, so that readers never find it empty. A row's old cells go in the transaction
 * that brings its first change, and the rows that nothing came for go at the end.
 */
import { hash } from 'node:crypto';
import type { Refill } from '@walship/replication-sink';
import { byteaArray, type KeyedChange } from './cells.js';
import type { Transaction } from './database.js';
import { KEY_CLASSES, type Layout } from './layout.js';

/** One peer's refill, within one transaction. */
export class Refilling {
  readonly #transaction: Transaction;
  readonly #layout: Layout;
  readonly #peer: string;
  readonly #refill: Refill;

  constructor(transaction: Transaction, layout: Layout, peer: string, refill: Refill) {
    this.#transaction = transaction;
    this.#layout = layout;
    this.#peer = peer;
    this.#refill = refill;
  }

  /** Lists the tables that the mirror has now as due to be refilled, unless another server has. */
  async begin(timeline: number): Promise<void> {
    const { timelines, marks, refills, refilledRows, tables } = this.#layout;
    const { rowCount } = await this.#transaction.query(
      `INSERT INTO ${timelines} AS stored VALUES ($1, $2)
       ON CONFLICT (peer) DO UPDATE SET timeline = $2 WHERE stored.timeline < $2`,
      [this.#peer, timeline],
    );
    if (rowCount === 0) return;
    for (const relation of [marks, refills, refilledRows]) {
      await this.#transaction.query(`DELETE FROM ${relation} WHERE peer = $1`, [this.#peer]);
    }
    const due = [...new Set((await this.#coveredFamilies()).map(({ table }) => table))];
    await this.#transaction.query(`INSERT INTO ${refills} SELECT $1, unnest($2::text[])`, [this.#peer, due]);
    // A schema change that the cluster has lost would outrank the schemas that it has.
    if (this.#refill.isAfterLoss) {
      await this.#transaction.query(
        `UPDATE ${tables} SET version = '' WHERE table_name = ANY ($1) OR incarnation IS NULL`,
        [due],
      );
    }
  }

  async dueTables(): Promise<string[]> {
    const { rows } = await this.#transaction.query(`SELECT table_name FROM ${this.#layout.refills} WHERE peer = $1`, [
      this.#peer,
    ]);
    return rows.map(({ table_name }) => table_name);
  }

  /** Removes the old cells of the rows that these changes are the first for. The caller holds the table's lock. */
  async makeWayFor(table: string, changes: readonly KeyedChange[]): Promise<void> {
    const { refills, refilledRows } = this.#layout;
    const byDigest = new Map(changes.map(({ row }) => [hash('sha256', row), row]));
    const { rows: first } = await this.#transaction.query(
      `INSERT INTO ${refilledRows} SELECT peer, table_name, decode(unnest($3::text[]), 'hex') FROM ${refills}
       WHERE peer = $1 AND table_name = $2 ON CONFLICT DO NOTHING RETURNING encode(digest, 'hex') AS digest`,
      [this.#peer, table, [...byDigest.keys()]],
    );
    if (first.length === 0) return;
    const rows = byteaArray(first.map(({ digest }) => byDigest.get(digest) as Buffer));
    const values = [await this.#coveredIn(table), rows];
    for (const keyClass of KEY_CLASSES) {
      const condition = `family = ANY ($1) AND "row" = ANY ($2::bytea[]) AND ${keyClass}`;
      await this.remove(table, condition, values, changes);
    }
  }

  /** Removes the rows that nothing has come for, and ends the table's refill. */
  async sweep(table: string): Promise<void> {
    const { tables, refills, refilledRows } = this.#layout;
    const key = [this.#peer, table];
    await this.#transaction.query(`SELECT FROM ${tables} WHERE table_name = $1 FOR UPDATE`, [table]);
    const due = await this.#transaction.query(`DELETE FROM ${refills} WHERE peer = $1 AND table_name = $2`, key);
    if (due.rowCount === 0) return;
    // The list of rows has no statistics yet, and a planner that took it for short would read it once for each cell.
    await this.#transaction.query('SET LOCAL enable_nestloop = off');
    const refilled = `SELECT FROM ${refilledRows} WHERE peer = $2 AND table_name = $3 AND digest = sha256("row")`;
    await this.remove(table, `family = ANY ($1) AND NOT EXISTS (${refilled})`, [await this.#coveredIn(table), ...key]);
    await this.#transaction.query(`DELETE FROM ${refilledRows} WHERE peer = $1 AND table_name = $2`, key);
  }

  /** Deletes cells. After a loss, those that were visible are kept apart, unless they are among `resent`. */
  async remove(
    table: string,
    condition: string,
    values: unknown[],
    resent: readonly KeyedChange[] = [],
  ): Promise<void> {
    const deletion = `DELETE FROM ${this.#layout.cells(table)} WHERE ${condition}`;
    if (!this.#refill.isAfterLoss) return void (await this.#transaction.query(deletion, values));
    await this.#transaction.query(
      `WITH removed AS (${deletion} RETURNING *)
       INSERT INTO ${this.#layout.lost} SELECT $${values.length + 1}, "row", family, qualifier, "timestamp", value
       FROM removed WHERE newer IS NOT NULL AND version <> ALL ($${values.length + 2}::uuid[])`,
      [...values, table, resent.map(({ version }) => version)],
    );
  }

  async #coveredIn(table: string): Promise<string[]> {
    return (await this.#coveredFamilies(table)).map(({ family }) => family);
  }

  async #coveredFamilies(table?: string): Promise<{ table: string; family: string }[]> {
    const { rows } = await this.#transaction.query(
      `SELECT table_name AS "table", family FROM ${this.#layout.families} WHERE $1::text IS NULL OR table_name = $1`,
      [table],
    );
    return rows.filter((each) => this.#refill.covers(each.table, each.family));
  }
}
