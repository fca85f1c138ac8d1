import { oneLine, SetupError } from '@walship/base';
import { type ClusterKey, formatClusterKey, Session } from '@walship/coord';
import { readClusterId, readIdentity } from '@walship/data-folder';
import { readAllQueues, type StoredQueue } from '@walship/peers';
import { isSecured, readOwnCredential, type SecurityOptions, securityDir } from '@walship/security';
import { LogFolder, type PlacedLogFile } from '@walship/wal';

const TIMEOUT_MS = 5000;

interface ClusterFacts {
  readonly servers: readonly string[];
  readonly queues: readonly StoredQueue[];
}

export interface HeldFile extends PlacedLogFile {
  /** Null if the coordinator could not be asked. */
  readonly holders: readonly { peer: string; queue: string; server: string; offset: number }[] | null;
  readonly keptBecause: readonly string[];
}

/** Every log file of a data folder. Without the coordinator the files are still listed, beside an `error`. */
export async function findHolders(
  configuration: SecurityOptions & { readonly key: ClusterKey },
): Promise<{ files: HeldFile[]; error?: Error }> {
  const { dataDir, key } = configuration;
  const identity = await readIdentity(dataDir);
  if (!identity) {
    throw new SetupError('BAD_ARGUMENT', `${dataDir} has no cluster.json. Give a data folder, or a log file in one.`);
  }
  const files = await new LogFolder({ root: dataDir }).listFiles();
  const lastFiles = new Map<string, number>();
  for (const { owner, file } of files) lastFiles.set(owner, Math.max(file, lastFiles.get(owner) ?? 0));
  const explainAll = (facts?: ClusterFacts): HeldFile[] =>
    files.map((each) => explain(each, each.file === lastFiles.get(each.owner), facts));
  try {
    return { files: explainAll(await askCoordinator(key, identity.clusterId, securityDir(configuration))) };
  } catch (cause) {
    const hint = `The folder's cluster was first started at ${identity.firstKey}; see --cluster.`;
    return { files: explainAll(), error: new Error(`Cannot tell which peers hold logs: ${oneLine(cause)} ${hint}`) };
  }
}

async function askCoordinator(key: ClusterKey, clusterId: string, security: string): Promise<ClusterFacts> {
  // No other credential may read the queues.
  const credential = isSecured(security) ? await readOwnCredential(security) : undefined;
  const session = await Session.open(key, { login: () => credential, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const timer = setTimeout(() => void session.close(), TIMEOUT_MS);
  try {
    // Another cluster's queues would make every file look free.
    if ((await readClusterId(session)) !== clusterId) throw new Error(`${formatClusterKey(key)} is not its cluster.`);
    return { servers: (await session.children('/rs'))?.names ?? [], queues: await readAllQueues(session) };
  } finally {
    clearTimeout(timer);
    await session.close();
  }
}

function explain(file: PlacedLogFile, isLast: boolean, facts: ClusterFacts | undefined): HeldFile {
  const keptBecause: string[] = [];
  if (!file.isArchived) {
    if (!facts) keptBecause.push('it is not archived, so regions may need it');
    else if (!facts.servers.includes(file.owner)) keptBecause.push('its server is gone, and recovery is not done');
    else keptBecause.push(isLast ? 'its server is writing it' : 'it or an earlier file has edits not yet flushed');
  }
  if (!facts) return { ...file, holders: null, keptBecause: [...keptBecause, 'which peers hold it is unknown'] };

  const holders = facts.queues
    .filter(({ owner, position }) => owner === file.owner && position.file <= file.file)
    .map(({ peerId, name, holder, position }) => ({
      peer: peerId,
      queue: name,
      server: holder,
      offset: position.file === file.file ? position.offset : 0,
    }));
  for (const { peer, queue, server, offset } of holders) {
    const where = facts.servers.includes(server) ? server : `${server}, which is gone`;
    keptBecause.push(`peer '${peer}' holds it from byte ${offset}, through queue ${queue} on ${where}`);
  }
  if (keptBecause.length === 0) keptBecause.push('nothing needs it, and the next cleaning deletes it');
  return { ...file, holders, keptBecause };
}
