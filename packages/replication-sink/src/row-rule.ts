/**
 * The row rule: a row reads as if its changes had been applied one at a time in version order, each its deletes and then
 * its puts. A delete removes what is in its range at that moment. A put trims its column to `versions` by timestamp.
 */
import { type Cell, FOREVER } from '@walship/cells';

/** A `FamilySchema` is one. */
export interface FamilyRule {
  readonly name: string;
  readonly versions: number;
  readonly minVersions?: number;
  readonly ttlSeconds?: number;
  /** Cells of a lower one, or of none, belong to a family of this name that was dropped. */
  readonly generation?: number;
}

/** A `Change` is one. */
export interface RowChange {
  readonly version: string;
  readonly generation?: number;
  readonly cells: readonly Cell[];
}

/** A put or a delete, with the version and the generation of its change. */
export interface VersionedCell extends Cell {
  readonly version: string;
  readonly generation?: number;
}

/**
 * Adds changes to what a target keeps of a row, which starts as `[]`. Whatever their order and however often each comes,
 * `readRow` gives the same. Cells that can never matter again are left out. Buffers are shared with the arguments.
 */
export function mergeRow(
  history: readonly VersionedCell[],
  changes: Iterable<RowChange>,
  families: readonly FamilyRule[],
): VersionedCell[] {
  const all = [...history];
  for (const change of changes) addCells(all, change);
  // Newest first: only a later cell makes another needless.
  const kept: VersionedCell[] = [];
  const seen = new Set<string>();
  /** By family or column: later cells remove all up to this timestamp. */
  const cleared = new Map<string, number>();
  for (const cell of all.sort(inApplyingOrder).reverse()) {
    const { type, family, timestamp, version } = cell;
    const rule = ruleOf(families, family);
    if (isOfDroppedFamily(cell, rule)) continue;
    const scope = type === 'deleteFamily' || type === 'deleteFamilyVersion' ? family : columnOf(cell);
    const key = `${version} ${type} ${timestamp} ${scope}`;
    if (seen.has(key) || timestamp <= Math.max(cleared.get(family) ?? -1, cleared.get(scope) ?? -1)) continue;
    seen.add(key);
    kept.push(cell);
    const isSoleVersion = type === 'put' && rule?.versions === 1;
    if (isSoleVersion || type === 'deleteColumn' || type === 'deleteFamily') cleared.set(scope, timestamp);
  }
  return kept.reverse();
}

/**
 * The puts that a row reads as, by family, qualifier and then newest first. `history` may be in any order, with repeats.
 * Families that are not listed are left out. Cells expire against `nowMs`, and without it none do.
 */
export function readRow(history: readonly VersionedCell[], families: readonly FamilyRule[], nowMs = 0): Cell[] {
  const sorted = [...history].sort(inApplyingOrder);
  return [...families]
    .sort((a, b) => Buffer.from(a.name).compare(Buffer.from(b.name)))
    .flatMap((rule) => {
      const { name, versions, minVersions = 0, ttlSeconds = FOREVER } = rule;
      const oldestMs = ttlSeconds === FOREVER ? 0 : nowMs - 1000 * ttlSeconds;
      const cells = sorted.filter((cell) => cell.family === name && !isOfDroppedFamily(cell, rule));
      return columnsAfter(cells, versions).flatMap((puts) =>
        puts.filter(({ timestamp }, newer) => timestamp >= oldestMs || newer < minVersions),
      );
    })
    .map(({ type, family, qualifier, timestamp, value }) => ({ type, family, qualifier, timestamp, value }));
}

export function addCells(history: VersionedCell[], { version, generation, cells }: RowChange): void {
  for (const cell of cells) history.push(generation ? { ...cell, version, generation } : { ...cell, version });
}

function isOfDroppedFamily({ generation = 0 }: VersionedCell, rule: FamilyRule | undefined): boolean {
  return generation < (rule?.generation ?? 0);
}

/** Applies one family's cells, and gives each column's puts. */
function columnsAfter(cells: readonly Cell[], versions: number): Cell[][] {
  const columns = new Map<string, Cell[]>();
  for (const cell of cells) {
    const { type, timestamp } = cell;
    const isRange = type === 'deleteColumn' || type === 'deleteFamily';
    const survives = (put: Cell): boolean => (isRange ? put.timestamp > timestamp : put.timestamp !== timestamp);
    const isFamilyWide = type === 'deleteFamily' || type === 'deleteFamilyVersion';
    for (const column of isFamilyWide ? columns.keys() : [columnOf(cell)]) {
      const puts = columns.get(column)?.filter(survives) ?? [];
      if (type === 'put') puts.push(cell);
      columns.set(column, puts.sort((a, b) => b.timestamp - a.timestamp).slice(0, versions));
    }
  }
  return [...columns].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, puts]) => puts);
}

function inApplyingOrder(a: VersionedCell, b: VersionedCell): number {
  if (a.version !== b.version) return a.version < b.version ? -1 : 1;
  return Number(a.type === 'put') - Number(b.type === 'put');
}

/** No family's name holds a colon. */
function columnOf({ family, qualifier }: Cell): string {
  return `${family}:${qualifier.toString('latin1')}`;
}

function ruleOf(families: readonly FamilyRule[], family: string): FamilyRule | undefined {
  return families.find(({ name }) => name === family);
}
