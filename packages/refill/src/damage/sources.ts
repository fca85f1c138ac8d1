/** Where the edits of a damaged store file can be had again. */

import { familiesInScope } from '@walship/peers';
import { readLedger } from '@walship/watermarks';
import type { RefillRequest, RefillSource } from '@walship/wire-protocol';
import type { RefillContext } from './context.js';
import { feederSources } from './feeders.js';
import { peerSource } from './peer-source.js';
import { sinkSource } from './sink-source.js';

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
