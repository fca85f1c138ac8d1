/** Where the edits of a damaged store file can be had again. */
import type { Cluster } from '@walship/client';
import type { RefillRequest, RefillSource } from '@walship/wire-protocol';
import { familiesInScope } from '../copying/account.js';
import type { Acknowledged } from '../lineage/acknowledged.js';
import type { ClaimantContext } from '../lineage/claimant.js';
import type { SinkHost, Sinks } from '../sink-peer/sink-host.js';
import type { RemoteClusters } from '../verify/remote.js';
import { readLedger } from '../watermarks/ledger.js';
import { feederSources } from './feeders.js';
import { peerSource } from './peer-source.js';
import { sinkSource } from './sink-source.js';

export interface RefillContext extends ClaimantContext {
  readonly cluster: Cluster;
  readonly remotes: RemoteClusters;
  readonly sinks: Sinks;
  readonly sinkHost: SinkHost;
  readonly acknowledged: Acknowledged;
}

/** The best first: peer clusters, then sinks that can be read back, then the clusters that feed this one. */
export async function refillSources(context: RefillContext, request: RefillRequest): Promise<RefillSource[]> {
  const ledger = await readLedger(context.session);
  const all = await context.peers.list();
  const peers = all
    .filter((peer) => familiesInScope(peer, request.schema).includes(request.family))
    .sort((a, b) => Number(a.state === 'DISABLED') - Number(b.state === 'DISABLED'));
  const clusters = peers.filter(({ clusterKey, isHBase }) => clusterKey !== undefined && !isHBase);
  return [
    ...clusters.map((peer) => peerSource(context, request, peer, ledger)),
    ...peers.flatMap((peer) => sinkSource(context, request, peer) ?? []),
    ...feederSources(context, request, ledger, { all, sentTheFamily: clusters }),
  ];
}
