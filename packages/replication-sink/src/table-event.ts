import type { TableSchema } from '@walship/cells';

const DROPPED = 'ffffffff';

/**
 * A table's state after a schema change. Events may repeat, come in any order and skip a state, so go by `version`
 * and never by `type` alone: keep each table's highest event, and empty the table when that brings a new `incarnation`
 * or a drop. A change counts only if it is of the kept incarnation, and that is not dropped.
 */
export interface TableEvent {
  /** Enabling and disabling count as `alter`. */
  readonly type: 'create' | 'alter' | 'truncate' | 'drop';
  readonly table: string;
  /** New with each create and truncate. Of one cluster's, the later sorts higher. */
  readonly incarnation: string;
  /** Sorts as the events happened, and is the same on every delivery. */
  readonly version: string;
  readonly timeMs: number;
  /** Null after a drop. */
  readonly schema: TableSchema | null;
}

/** The event that left a table with `schema`. */
export function schemaEvent(schema: TableSchema): TableEvent {
  const { name: table, incarnation, version, createdAtMs, alteredAtMs } = schema;
  return {
    type: alteredAtMs !== undefined ? 'alter' : version === 1 ? 'create' : 'truncate',
    table,
    incarnation,
    version: incarnation + version.toString(16).padStart(DROPPED.length, '0'),
    timeMs: alteredAtMs ?? createdAtMs,
    schema,
  };
}

export function dropEvent(table: string, incarnation: string, timeMs: number): TableEvent {
  return { type: 'drop', table, incarnation, version: incarnation + DROPPED, timeMs, schema: null };
}
