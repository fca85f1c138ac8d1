import type { Database } from '@walship/client';

/** Every version of every cell, by table, as `row family:qualifier timestamp value` with the row and value in hex. */
export type Contents = Record<string, string[]>;

/** What a fixture's `expected.json` holds. */
export interface Expected {
  /** The coordinator's address when the fixture was written, which its peers' keys still name. */
  readonly address: string;
  /** The source, when it crashed. */
  readonly last: Contents;
  /** A time that the archive covers, and the source just before it. */
  readonly earlierMs: number;
  readonly earlier: Contents;
}

export async function contentsOf(db: Database): Promise<Contents> {
  const contents: Contents = {};
  for (const { name } of await db.admin.listTables()) {
    const rows = await db.table(name).scan({ versions: 10 }).toArray();
    contents[name] = rows.flatMap(({ key, cells }) =>
      cells.map(
        ({ family, qualifier, timestamp, value }) =>
          `${key.toString('hex')} ${family}:${qualifier} ${timestamp} ${value.toString('hex')}`,
      ),
    );
  }
  return contents;
}
