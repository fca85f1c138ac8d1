import { type ReadBack, type ReadBackRow, rangeHoldsKey } from '@walship/replication-sink';
import { ArchiveError } from '../errors.js';
import { historyName } from '../format.js';
import type { Archive } from './archive.js';

/**
 * The changes to some rows, with their own versions. It reads past the last checkpoint, as a salvage does, because the
 * cluster has just made sure of what was delivered, and a resync that is stuck on the damage holds checkpoints up.
 */
export async function* readBack(archive: Archive, request: ReadBack): AsyncGenerator<ReadBackRow> {
  const { peer, timeline, schema, family, ranges, signal } = request;
  const history = historyName(peer, 0) + (timeline === undefined ? '' : `_${timeline}`);
  const wantsRow = (row: Buffer): boolean => ranges.some((range) => rangeHoldsKey(range, row));
  using snapshot = await archive.read({ history, tables: [schema.name], wantsRow, salvage: true, signal });
  if (snapshot.damagedFiles > 0) {
    const message = 'The archive has missing or damaged files. Put back those that walship restore --check names.';
    throw new ArchiveError('ARCHIVE_DAMAGED', message);
  }
  const [table] = snapshot.tables;
  if (table.schema.incarnation !== schema.incarnation) return;
  for await (const { row, cells } of table.histories()) {
    signal.throwIfAborted();
    yield { row, cells: cells.filter((cell) => cell.family === family) };
  }
}
