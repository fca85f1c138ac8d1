import { BlockBuilder, CellType, writeStamp } from '@walship/cells';
import type { EditRecord, Peer } from '@walship/wire-protocol';
import type { BatchContext } from '../src/index.js';

export const context: BatchContext = {
  peer: { id: '1' } as Peer,
  clusterId: 'here',
  signal: new AbortController().signal,
};

/** A put and a marker in each row, stamped a millisecond apart from 1000 on. */
export function recordOf(table: string, rows: readonly string[], path: readonly string[] = []): EditRecord {
  const builder = new BlockBuilder();
  for (const [index, row] of rows.entries()) {
    const edit = builder.beginEdit(row);
    builder.addCell(CellType.put, 'f', 'a', `value of ${row}`);
    builder.addCell(CellType.deleteColumn, 'f', 'b', '', 7);
    builder.endEdit();
    writeStamp(builder.buffer, edit, 1000 + index, 0, { cluster: 1, server: 2 });
  }
  return {
    ...{ type: 'edit', table, incarnation: 'i', region: 'r', epoch: 1, sequence: 1, writeTimeMs: 1000 },
    ...{ families: ['f'], scoped: ['f'], path, copied: false, receipt: null, block: builder.finish() },
  };
}
