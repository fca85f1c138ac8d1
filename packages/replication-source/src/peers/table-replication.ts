import { isWalshipError, messageOf, WalshipError } from '@walship/base';
import { DEFAULT_NAMESPACE, namespaceOf, type TableSchema, withoutRefused } from '@walship/cells';
import { Cluster } from '@walship/client';
import type { FamilyRules, LoadHBase } from '@walship/cluster-link';
import { admitsFamily, type CredentialFor, leadsToHBase } from '@walship/peers';
import type { Credential, Peer, RequestOf } from '@walship/wire-protocol';

const PEER_TIMEOUT_MS = 10_000;
const HBASE_TIMEOUT_MS = 60_000;

/** Enabling first makes sure that each peer cluster can take the table. If one cannot, no scope changes. */
export async function setTableReplication(
  cluster: Cluster,
  peers: readonly Peer[],
  { table, enabled, requestId }: RequestOf<'setTableReplication'>,
  { loadHBase, credentialFor }: { readonly loadHBase: LoadHBase; readonly credentialFor: CredentialFor },
): Promise<void> {
  const { schema, regions } = await cluster.locate(table, { fresh: true });
  if (enabled && peers.length === 0) {
    throw new WalshipError('PEER_NOT_FOUND', `There is no peer to replicate table ${schema.name} to. Add one first.`);
  }
  const splits = regions.slice(1).map(({ start }) => start);
  const prepare = async (peer: Peer, key: string): Promise<void> => {
    const families = (await leadsToHBase(peer, credentialFor))
      ? await (await loadHBase()).prepareTable(key, schema, splits, AbortSignal.timeout(HBASE_TIMEOUT_MS))
      : await prepareOn(key, await credentialFor(key), schema, splits, requestId);
    const [ours, theirs] = [schema.families, families].map(describeFamilies);
    if (ours !== theirs) throw new Error(`it has ${theirs} there, and ${ours} here. Alter one to match.`);
  };
  for (const peer of enabled ? peers : []) {
    if (!peer.clusterKey || !schema.families.some(({ name }) => admitsFamily(peer, schema.name, name))) continue;
    await prepare(peer, peer.clusterKey).catch((cause) => {
      const message = `Cannot prepare table ${schema.name} on peer '${peer.id}': ${messageOf(cause)}`;
      throw new WalshipError('BAD_REQUEST', message, { cause });
    });
  }
  const families = schema.families.map(({ name }) => ({ name, replicationScope: enabled ? 1 : 0 }) as const);
  await cluster.callMaster('alterTable', { table: schema.name, families, requestId });
}

async function prepareOn(
  key: string,
  credential: Credential | undefined,
  schema: TableSchema,
  splits: readonly Buffer[],
  requestId: string,
): Promise<readonly FamilyRules[]> {
  const { name: table, families, readOnly, regionBytesMax, attributes } = withoutRefused(schema).schema;
  const remote = await Cluster.open(key, { timeoutMs: PEER_TIMEOUT_MS, credential: () => credential });
  try {
    // A credential that may only replicate can use a table that is there, and cannot make one.
    const found = (await remote.callMaster('listTables', {})).tables.find(({ name }) => name === table);
    if (found) return found.families;
    const namespace = namespaceOf(table);
    if (namespace !== DEFAULT_NAMESPACE) await remote.callMaster('createNamespace', { namespace }).catch(ifExists);
    const request = { table, families, splits, readOnly, regionBytesMax, attributes, requestId };
    await remote.callMaster('createTable', request).catch(ifExists);
    return (await remote.locate(table, { fresh: true })).schema.families;
  } finally {
    await remote.close();
  }
}

function ifExists(error: unknown): void {
  if (isWalshipError(error, 'FORBIDDEN')) throw new Error(`create the table there first. ${error.message}`);
  if (!isWalshipError(error, 'NAMESPACE_EXISTS', 'TABLE_EXISTS')) throw error;
}

/** The settings that must agree for two tables to read the same. */
function describeFamilies(families: readonly FamilyRules[]): string {
  return families
    .map((each) => `${each.name} (VERSIONS ${each.versions}, MIN_VERSIONS ${each.minVersions}, TTL ${each.ttlSeconds})`)
    .join(', ');
}
