import { randomUUID } from 'node:crypto';
import { SetupError } from '@walship/base';
import { readClusterId } from '@walship/data-folder';
import { adoptAsOriginal, isSameKey, readSender } from '@walship/peers';
import type { ConfigOptions } from '../config/load.js';
import { prepareRecovery, type Recovery, recoverCluster } from '../recovery.js';
import { type StoppedCluster, withStoppedCluster } from '../stopped-cluster.js';

interface AdoptCommand extends ConfigOptions {
  readonly as: 'clone' | 'original';
}

/** A copy may have come without its coordinator, so both ways go through a recovery. */
export async function adopt(options: AdoptCommand): Promise<void> {
  await withStoppedCluster(options, async (cluster) => {
    const recovery = await prepareRecovery(cluster);
    // First, since the recovery that is advised below would take over the original's znodes.
    if (options.as === 'clone') await refuseOriginalsKey(cluster, recovery);
    if (recovery.losesData) {
      throw new SetupError(
        'DATA_LOST',
        `Some data in ${cluster.dataDir} is missing or damaged. Run walship recover first.`,
      );
    }
    console.log((await (options.as === 'clone' ? asClone : asOriginal)(cluster, recovery)).join('\n'));
  });
}

async function asOriginal(cluster: StoppedCluster, recovery: Recovery): Promise<string[]> {
  const { session, key, identity } = cluster;
  const done = await recoverCluster(cluster, recovery, () => adoptAsOriginal(session, key));
  return [...done, `${key} is now cluster ${identity.clusterId} itself. Start its servers, and never a copy of them.`];
}

async function refuseOriginalsKey(cluster: StoppedCluster, { plan }: Recovery): Promise<void> {
  const { session, key, identity, isEmbedded } = cluster;
  if (isEmbedded || !(await readClusterId(session))) return;
  const knownKeys = [identity.firstKey, (await readSender(session)).place?.key];
  if (plan.lineage !== 'folderBehind' && !knownKeys.some((known) => known && isSameKey(known, key))) return;
  const cause = `The znodes at ${key} may be those of the cluster that was copied`;
  throw new SetupError('WRONG_DATA_DIR', `${cause}. Give the clone a key of its own, such as another parent znode.`);
}

async function asClone(cluster: StoppedCluster, recovery: Recovery): Promise<string[]> {
  const { key } = cluster;
  const identity = { ...cluster.identity, clusterId: randomUUID(), firstKey: key };
  const znodes = new Map([...recovery.plan.znodes].filter(([path]) => !path.startsWith('/replication')));
  const done = await recoverCluster(
    { ...cluster, identity },
    { ...recovery, plan: { ...recovery.plan, znodes }, stalledPeers: [] },
  );
  return [...done, `${key} is now a cluster of its own, ${identity.clusterId}, with no peers. Start its servers.`];
}
