import type { FamilyRule, TableEvent } from '@walship/replication-sink';
import type { Transaction } from './database.js';
import type { Layout } from './layout.js';
import type { Refilling } from './refill.js';

const FAMILY_COLUMNS = ['name', 'versions', 'minVersions', 'ttlSeconds', 'generation'] as const;

export interface TableState {
  /** Of the latest event that was applied. */
  readonly version: string;
  /** Null after a drop. */
  readonly incarnation: string | null;
  readonly families: readonly FamilyRule[];
}

/** Locks a table against other servers until the transaction ends, and applies `event` unless a later one was. */
export async function lockTable(
  transaction: Transaction,
  layout: Layout,
  event: TableEvent,
  refilling: Refilling | undefined,
): Promise<TableState> {
  const { table } = event;
  const { rows } = await transaction.query<Omit<TableState, 'families'>>(
    `SELECT version, incarnation FROM ${layout.tables} WHERE table_name = $1 FOR UPDATE`,
    [table],
  );
  if (rows.length === 0) {
    await layout.addTable(transaction, table);
    return lockTable(transaction, layout, event, refilling);
  }
  if (event.version > rows[0].version) return apply(transaction, layout, event, rows[0].incarnation, refilling);
  // A statement of its own, since one that waited for the lock reads other tables as they were before the wait.
  const { rows: families } = await transaction.query<FamilyRule>(
    `SELECT family AS name, versions, generation::float8 FROM ${layout.families} WHERE table_name = $1`,
    [table],
  );
  return { ...rows[0], families };
}

async function apply(
  transaction: Transaction,
  layout: Layout,
  { table, version, schema }: TableEvent,
  formerIncarnation: string | null,
  refilling: Refilling | undefined,
): Promise<TableState> {
  const incarnation = schema?.incarnation ?? null;
  const families = (schema?.families ?? []).map((family) => ({ generation: 0, ...family }));
  const { rows: former } = await transaction.query<{ family: string; generation: number }>(
    `DELETE FROM ${layout.families} WHERE table_name = $1 RETURNING family, generation::float8`,
    [table],
  );
  const removed = former
    .filter((old) => !families.some(({ name, generation }) => name === old.family && generation === old.generation))
    .map(({ family }) => family);
  if (refilling && (incarnation !== formerIncarnation || removed.length > 0)) {
    await refilling.remove(table, '$1 OR family = ANY ($2)', [incarnation !== formerIncarnation, removed]);
  } else if (incarnation !== formerIncarnation) {
    await transaction.query(`TRUNCATE ${layout.cells(table)}`);
  } else if (removed.length > 0) {
    await transaction.query(`DELETE FROM ${layout.cells(table)} WHERE family = ANY ($1)`, [removed]);
  }
  await transaction.query(
    `INSERT INTO ${layout.families}
     SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::integer[], $5::integer[], $6::bigint[])`,
    [table, ...FAMILY_COLUMNS.map((key) => families.map((f) => f[key]))],
  );
  await transaction.query(`UPDATE ${layout.tables} SET version = $2, incarnation = $3 WHERE table_name = $1`, [
    table,
    version,
    incarnation,
  ]);
  return { version, incarnation, families };
}
