import {
  CellType,
  cellEnd,
  cellTimestamp,
  cellType,
  compareBytes,
  editEnd,
  FOREVER,
  familyIndex,
  firstCell,
  qualifierLength,
  qualifierStart,
  type TableSchema,
} from '@walship/wire-protocol';

const bySchema = new WeakMap<TableSchema, Families>();

/** A schema's families, in byte order. Elsewhere a family is its index here. */
export class Families {
  readonly names: readonly Buffer[];
  readonly versions: readonly number[];
  readonly minVersions: readonly number[];
  /** Infinite where cells do not expire. */
  readonly ttlMs: readonly number[];
  readonly hasTtl: boolean;
  readonly #texts: readonly string[];

  /** The regions of a table share one. */
  static of(schema: TableSchema): Families {
    const families = bySchema.get(schema) ?? new Families(schema);
    bySchema.set(schema, families);
    return families;
  }

  constructor(schema: TableSchema) {
    const sorted = schema.families.toSorted((a, b) => Buffer.from(a.name).compare(Buffer.from(b.name)));
    this.names = sorted.map(({ name }) => Buffer.from(name));
    this.#texts = sorted.map(({ name }) => name);
    this.versions = sorted.map(({ versions }) => versions);
    this.minVersions = sorted.map(({ minVersions }) => minVersions);
    this.ttlMs = sorted.map(({ ttlSeconds }) => (ttlSeconds === FOREVER ? Infinity : ttlSeconds * 1000));
    this.hasTtl = this.ttlMs.some(Number.isFinite);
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
      if (this.hasTtl && cellTimestamp(block, edit, cell) < nowMs - this.ttlMs[family]) return false;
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
