import { BlockBuilder, type Cell, CellType, decodeCells, editEnd } from '@walship/cells';
import { digestOfRow } from './digests.js';
import type { OwnRegion } from './own-region.js';

/** Names one version of one column. */
export function versionId({ timestamp, family, qualifier }: Cell): string {
  return `${timestamp}:${family}:${qualifier.toString('latin1')}`;
}

/**
 * For each of the first few rows, the puts that show, each in an edit with the stamp that it was written under and with
 * a digest for its value.
 */
export async function traceRows(region: OwnRegion, keys: readonly Buffer[]): Promise<Buffer[]> {
  // In this order, the put behind each version that shows is still stored, unless it was overruled in between.
  const visible = await region.visibleRows(keys);
  const stored = await region.storedRows(keys.slice(0, visible.length));
  return stored.map((edits, index) => trace(visible[index], edits));
}

function trace(row: Buffer, edits: Buffer): Buffer {
  const sources = new Map<string, number>();
  for (let edit = 0; edit < edits.length; edit = editEnd(edits, edit)) {
    for (const cell of decodeCells(edits, edit)) if (cell.type === 'put') sources.set(versionId(cell), edit);
  }
  const out = new BlockBuilder();
  for (const cell of decodeCells(row, 0)) {
    const source = sources.get(versionId(cell));
    if (source === undefined) continue;
    out.beginEditLike(edits, source);
    out.addCell(CellType.put, cell.family, cell.qualifier, digestOfRow(cell.value), cell.timestamp);
    out.endEdit();
  }
  return out.finish();
}
