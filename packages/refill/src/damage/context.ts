import type { Cluster } from '@walship/client';
import type { Acknowledged, ContactContext } from '@walship/cluster-link';
import type { SinkHost, Sinks } from '@walship/sink-host';
import type { RemoteClusters } from '@walship/verify';

export interface RefillContext extends ContactContext {
  readonly cluster: Cluster;
  readonly remotes: RemoteClusters;
  readonly sinks: Sinks;
  readonly sinkHost: SinkHost;
  readonly acknowledged: Acknowledged;
}
