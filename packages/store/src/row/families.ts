import {
  CellType,
  cellEnd,
  cellTimestamp,
  cellType,
  compareBytes,
  editEnd,
  endOfLimits,
  FOREVER,
  familyIndex,
  firstCell,
  type PastLimits,
  qualifierLength,
  qualifierStart,
  type TableSchema,
} from '@walship/cells';

/** A stretch of stamps in which a family had other limits. */
export interface Era {
  readonly untilMs: number;
  readonly versions: number;
  readonly minVersions: number;
  /** Cells of lower timestamps had expired by its end. */
  readonly unexpiredFrom: number;
}

const bySchema = new WeakMap<TableSchema, Families>();

/** A schema's families, in byte order. Elsewhere a family is its index here. */
export class Families {
  readonly names: readonly Buffer[];
  readonly versions: readonly number[];
  readonly minVersions: readonly number[];
  /** Infinite where cells do not expire. */
  readonly ttlMs: readonly number[];
  /** Whether any cell can expire, or could under past limits. */
  readonly hasTtl: boolean;
  /** Oldest first, and empty for most families. */
  readonly eras: readonly (readonly Era[])[];
  /** When the last era ended, or -1. */
  readonly pastEndMs: number;
  /** The same families without their eras. */
  readonly present: Families;
  readonly #unexpiredFrom: readonly number[];
  readonly #texts: readonly string[];

  /** The regions of a table share one, unless they have past limits. */
  static of(schema: TableSchema, past: readonly PastLimits[] = []): Families {
    if (past.length > 0) return new Families(schema, past);
    const families = bySchema.get(schema) ?? new Families(schema);
    bySchema.set(schema, families);
    return families;
  }

  constructor(schema: TableSchema, past: readonly PastLimits[] = []) {
    const sorted = schema.families.toSorted((a, b) => Buffer.from(a.name).compare(Buffer.from(b.name)));
    this.names = sorted.map(({ name }) => Buffer.from(name));
    this.#texts = sorted.map(({ name }) => name);
    this.versions = sorted.map(({ versions }) => versions);
    this.minVersions = sorted.map(({ minVersions }) => minVersions);
    this.ttlMs = sorted.map(({ ttlSeconds }) => ttlMsOf(ttlSeconds));
    this.eras = sorted.map(({ name }) => past.filter(({ family }) => family === name).map(eraOf));
    this.pastEndMs = endOfLimits(past);
    this.present = past.length > 0 ? Families.of(schema) : this;
    this.#unexpiredFrom = this.eras.map((eras) => Math.max(...eras.map((era) => era.unexpiredFrom)));
    this.hasTtl = [...this.ttlMs, ...this.#unexpiredFrom].some(Number.isFinite);
  }

  /** False if a cell has expired neither now nor under any past limits. Worth asking only if `hasTtl`. */
  mayHaveExpired(family: number, timestamp: number, nowMs: number): boolean {
    return timestamp < nowMs - this.ttlMs[family] || timestamp < this.#unexpiredFrom[family];
  }

  indexOf(name: string): number {
    return this.#texts.indexOf(name);
  }

  /** Whether a row with only this edit reads as the edit itself: unexpired puts of known columns, in order. */
  isPlain(block: Buffer, edit: number, nowMs: number): boolean {
    let lastFamily = -1;
    let last = 0;
    for (let cell = firstCell(block, edit), end = editEnd(block, edit); cell < end; cell = cellEnd(block, cell)) {
      const family = familyIndex(block, cell, this.names);
      if (family < 0 || family < lastFamily || cellType(block, cell) !== CellType.put) return false;
      if (family === lastFamily && compareQualifiers(block, last, cell) >= 0) return false;
      if (this.hasTtl && this.mayHaveExpired(family, cellTimestamp(block, edit, cell), nowMs)) return false;
      lastFamily = family;
      last = cell;
    }
    return lastFamily >= 0;
  }

  knowsAll(block: Buffer, edit: number): boolean {
    for (let cell = firstCell(block, edit), end = editEnd(block, edit); cell < end; cell = cellEnd(block, cell)) {
      if (familyIndex(block, cell, this.names) < 0) return false;
    }
    return true;
  }
}

function ttlMsOf(ttlSeconds: number): number {
  return ttlSeconds === FOREVER ? Infinity : ttlSeconds * 1000;
}

function eraOf({ untilMs, versions, minVersions, ttlSeconds, wallMs }: PastLimits): Era {
  return { untilMs, versions, minVersions, unexpiredFrom: wallMs - ttlMsOf(ttlSeconds) };
}

export function compareQualifiers(block: Buffer, a: number, b: number): number {
  const aStart = qualifierStart(block, a);
  return compareBytes(
    block,
    aStart,
    qualifierLength(block, a),
    block,
    qualifierStart(block, b),
    qualifierLength(block, b),
  );
}
