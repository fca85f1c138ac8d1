import { SetupError } from '@walship/base';
import type { ConfigOptions } from '../config/load.js';
import { describeRecovery, prepareRecovery, recoverCluster, rewriteIdentity } from '../recovery.js';
import { withStoppedCluster } from '../stopped-cluster.js';

interface RecoverCommand extends ConfigOptions {
  readonly dryRun?: boolean;
  readonly acceptLoss?: boolean;
}

export async function recover(options: RecoverCommand): Promise<void> {
  await withStoppedCluster(options, async (cluster) => {
    if (cluster.damagedJournal)
      console.log(`The coordinator's journal was damaged. Set aside: ${cluster.damagedJournal}`);
    const recovery = await prepareRecovery(cluster);
    console.log(describeRecovery(recovery).join('\n'));
    if (options.dryRun) return console.log('This was a dry run, and nothing was changed.');
    if (recovery.losesData && !options.acceptLoss) {
      const remedy = 'Put the right files back, or run this again with --accept-loss.';
      throw new SetupError('DATA_LOST', `Nothing was recovered, since data would be given up. ${remedy}`);
    }
    if (!recovery.isNeeded) {
      if (!cluster.hasIdentityFile) await rewriteIdentity(cluster);
      return console.log('Nothing else needs recovering. Start the servers.');
    }
    console.log([...(await recoverCluster(cluster, recovery)), 'Recovered. Start the servers.'].join('\n'));
  });
}
