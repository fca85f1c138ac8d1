import { BlockBuilder } from './block-builder.js';
import { cellEnd, editEnd, familyIndex, firstCell } from './cell-block.js';

/** A copy of `block` with only the cells of `families`. Edits keep their stamps; those left empty are dropped. */
export function keepFamilies(block: Buffer, families: readonly string[]): Buffer {
  const wanted = families.map((family) => Buffer.from(family));
  const kept = new BlockBuilder(block.length);
  for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) {
    const start = kept.beginEditLike(block, edit);
    const empty = kept.length;
    for (let cell = firstCell(block, edit), end = editEnd(block, edit); cell < end; cell = cellEnd(block, cell)) {
      if (familyIndex(block, cell, wanted) >= 0) kept.copy(block, cell, cellEnd(block, cell));
    }
    if (kept.length === empty) kept.truncate(start);
    else kept.endEdit();
  }
  return kept.finish();
}
