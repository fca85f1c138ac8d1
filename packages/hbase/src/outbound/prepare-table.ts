import { isWalshipError, WalshipError } from '@walship/base';
import { DEFAULT_NAMESPACE, namespaceOf, type TableSchema } from '@walship/cells';
import { type HBaseFamily, HBaseMaster, readRegistry } from '@walship/hbase-client';

/** Creates the table in HBase unless it is there, and gives the families that it then has. */
export async function prepareTable(
  key: string,
  { name: table, families }: TableSchema,
  splits: readonly Buffer[],
  signal: AbortSignal,
): Promise<readonly HBaseFamily[]> {
  using master = new HBaseMaster((await readRegistry(key, signal)).master);
  if (!(await master.describe(table))) {
    const namespace = namespaceOf(table);
    if (namespace !== DEFAULT_NAMESPACE) await master.createNamespace(namespace, signal).catch(ifExists);
    await master.createTable(table, families, splits, signal).catch(ifExists);
  }
  const theirs = (await master.describe(table))?.families ?? [];
  const unordered = theirs.find(({ hasNewVersionBehavior }) => hasNewVersionBehavior);
  if (!unordered) return theirs;
  throw new WalshipError(
    'UNSUPPORTED',
    `its family ${unordered.name} has NEW_VERSION_BEHAVIOR, which replication cannot keep in order. Turn that off there.`,
  );
}

function ifExists(error: unknown): void {
  if (!isWalshipError(error, 'NAMESPACE_EXISTS', 'TABLE_EXISTS')) throw error;
}
