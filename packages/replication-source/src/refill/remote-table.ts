/** Reading another cluster's stored edits of a table. */
import type { Cluster } from '@walship/client';
import {
  BlockBuilder,
  editTimestamp,
  type FamilySchema,
  isWalshipError,
  messageOf,
  type RefillRequest,
  type RefillTaker,
  type TableSchema,
  WalshipError,
  wholeEditEnd,
} from '@walship/wire-protocol';
import { storedRead } from '../copying/stored-edits.js';

export interface RemoteTable {
  readonly cluster: Cluster;
  readonly schema: TableSchema;
  /** The cluster, as the subject of a sentence. */
  readonly name: string;
}

/** Undefined if the cluster has no table of that name with that family. */
export async function findTable(
  cluster: Cluster,
  { schema, family, signal }: RefillRequest,
): Promise<TableSchema | undefined> {
  if (cluster.servers().length === 0) throw new WalshipError('UNREACHABLE', 'It has no live server.');
  const { tables } = await cluster.callMaster('listTables', {}, { signal });
  return tables.find(({ name, families }) => name === schema.name && families.some(({ name }) => name === family));
}

/** Hands over the edits in the request's ranges that `keeps` accepts, and any doubt that the table raises. */
export async function readTable(
  { cluster, schema, name }: RemoteTable,
  request: RefillRequest,
  taker: RefillTaker,
  keeps: (block: Buffer, edit: number) => boolean = () => true,
): Promise<void> {
  const { family, ranges, blind, signal } = request;
  const [ours, theirs] = [familyIn(request.schema, family), familyIn(schema, family)];
  if (theirs.versions < ours.versions || theirs.minVersions < ours.minVersions || theirs.ttlSeconds < ours.ttlSeconds) {
    taker.doubt(`${name} keeps less of it: its VERSIONS, MIN_VERSIONS or TTL is lower.`);
  }
  let oldestMs = Number.POSITIVE_INFINITY;
  try {
    for (const { start, stop } of ranges) {
      for await (const block of cluster.scanPages(
        schema.name,
        { start, stop, options: storedRead([family]) },
        { signal },
      )) {
        const kept = new BlockBuilder(block.length);
        for (let edit = 0, end = 0; edit < block.length; edit = end) {
          end = checkedEnd(block, edit);
          oldestMs = Math.min(oldestMs, editTimestamp(block, edit));
          if (keeps(block, edit)) kept.copy(block, edit, end);
        }
        await taker.take(kept.finish());
      }
    }
  } catch (error) {
    if (isWalshipError(error, 'CORRUPT')) return taker.doubt(`${name} is damaged there too. Scrub it first.`);
    if (!isWalshipError(error, 'FORBIDDEN')) throw error;
    const install = `walship credential install FILE --peer ${cluster.key}`;
    throw new WalshipError(
      'FORBIDDEN',
      `${messageOf(error)} For the repair, make one there with the role admin, and run here: ${install}`,
    );
  }
  // With no row to compare, its age is all that shows a table that was emptied after it had been filled.
  if (blind && blind.oldestMs < schema.createdAtMs && oldestMs >= schema.createdAtMs) {
    taker.doubt(`${name} has nothing there from before its table was created, so it may have been truncated.`);
  }
}

export function familyIn({ families }: TableSchema, family: string): FamilySchema {
  return families.find(({ name }) => name === family) as FamilySchema;
}

function checkedEnd(block: Buffer, edit: number): number {
  const end = wholeEditEnd(block, edit, block.length);
  if (end < 0) throw new WalshipError('BAD_FRAME', 'It answered with a malformed block. Check its version.');
  return end;
}
