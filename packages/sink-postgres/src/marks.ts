/** A peer's marks. Each commits with the changes that it stands for, so the two can only go back together. */
import { type Mark, type Marks, SinkError } from '@walship/replication-sink';
import type { Database, Transaction } from './database.js';
import type { Layout } from './layout.js';

const UNDEFINED_TABLE = '42P01';

/** The last step of a transaction. The lock keeps a commit that was given up on from landing after a later one. */
export async function advanceMark(transaction: Transaction, layout: Layout, peer: string, mark: Mark): Promise<void> {
  const { rows } = await transaction.query(
    `SELECT value FROM ${layout.marks} WHERE peer = $1 AND key = $2 FOR UPDATE`,
    [peer, mark.key],
  );
  await transaction.query(
    `INSERT INTO ${layout.marks} VALUES ($1, $2, $3) ON CONFLICT (peer, key) DO UPDATE SET value = $3`,
    [peer, mark.key, mark.advance(rows[0]?.value)],
  );
  if (mark.obsolete.length === 0) return;
  // Servers that start together delete the same keys, and must not wait for each other.
  await transaction.query(
    `DELETE FROM ${layout.marks} WHERE peer = $1 AND key IN
     (SELECT key FROM ${layout.marks} WHERE peer = $1 AND key = ANY ($2) FOR UPDATE SKIP LOCKED)`,
    [peer, mark.obsolete],
  );
}

export async function readMarks(database: Database, layout: Layout, peer: string): Promise<Marks> {
  try {
    const rows = await database.read(`SELECT key, value FROM ${layout.marks} WHERE peer = $1`, [peer]);
    return Object.fromEntries(rows.map(({ key, value }) => [key, value]));
  } catch (error) {
    // The schema was dropped, or put back from before it had marks.
    if ((error as { code?: string }).code === UNDEFINED_TABLE) return {};
    throw new SinkError(database.describe(error));
  }
}
