import { formatCount, SetupError } from '@walship/base';
import { connect } from '@walship/client';
import {
  type Figures,
  peakMb,
  runsFor,
  securePair,
  WORKLOADS,
  type Workload,
  Workloads,
  walshipPair,
} from '@walship/load-generator';
import { loadConfiguration } from '../config/load.js';
import { ScratchClusters } from '../process/scratch-clusters.js';

type Rate = Exclude<keyof Figures, 'lagMs'>;

const LABELS: Record<Rate, [name: string, unit: string]> = {
  replicatedRowsPerSecond: ['batched writes, until the peer has them', 'rows/s'],
  getsPerSecond: ['random gets', 'gets/s'],
  scannedRowsPerSecond: ['scan', 'rows/s'],
  unshippedRowsPerSecond: ['batched writes behind a disabled peer', 'rows/s'],
  drainedRowsPerSecond: ['draining that backlog', 'rows/s'],
  replicatedPutsPerSecond: ['single puts, until the peer has them', 'puts/s'],
};

interface BenchOptions {
  readonly rows: number;
  readonly only?: string;
  readonly set?: readonly string[];
  readonly tls?: boolean;
  readonly json?: boolean;
}

export async function bench({ rows, only, set, tls, json }: BenchOptions): Promise<void> {
  const wanted = only?.split(',').map(parseWorkload) ?? WORKLOADS;
  await loadConfiguration({ set });
  const figures: Record<string, unknown> = {};
  const show = (name: string, figure: string, unit: string): void => {
    if (!json) console.log(`${name.padEnd(52)}${figure.padStart(14)} ${unit}`);
  };

  const clusters = new ScratchClusters(set);
  const dataDirs = [clusters.dataDir('source'), clusters.dataDir('peer')] as const;
  const secured = tls ? await securePair(...dataDirs) : undefined;
  const sourceKey = await clusters.start('source');
  const launchedMs = performance.now();
  const peerKey = await clusters.start('peer');
  const startMs = performance.now() - launchedMs;
  figures.startSeconds = Number((startMs / 1000).toFixed(2));
  show('launch to serving', formatCount(startMs), 'ms');

  await secured?.link(peerKey);
  const [source, peer] = await Promise.all(
    [sourceKey, peerKey].map((key, index) => connect(key, { credential: secured?.credentials[index] })),
  );
  const workloads = new Workloads(await walshipPair(source, peer), rows, wanted);
  await workloads.warmUp();
  for (const workload of runsFor(wanted)) {
    const measured = await workloads.run(workload);
    Object.assign(figures, measured);
    const { lagMs, ...rates } = measured;
    for (const [name, perSecond] of Object.entries(rates)) {
      const [label, unit] = LABELS[name as Rate];
      show(label, formatCount(perSecond), unit);
    }
    if (lagMs) {
      show('lag under 1,000 puts a second, median', lagMs.p50.toFixed(2), 'ms');
      show('lag under 1,000 puts a second, p99', lagMs.p99.toFixed(2), 'ms');
    }
  }

  const [sourcePeakMb, peerPeakMb] = await Promise.all([source, peer].map(peakMb));
  show('peak memory of the source server', formatCount(sourcePeakMb), 'MiB');
  show('peak memory of the peer server', formatCount(peerPeakMb), 'MiB');
  Object.assign(figures, { peakMb: Math.max(sourcePeakMb, peerPeakMb), sourcePeakMb, peerPeakMb });
  if (json) console.log(JSON.stringify(figures));
  await Promise.all([source.close(), peer.close()]);
  await clusters.close();
}

function parseWorkload(name: string): Workload {
  const workload = WORKLOADS.find((each) => each === name.trim());
  if (!workload) throw new SetupError('BAD_ARGUMENT', `--only takes some of ${WORKLOADS}, not '${name}'.`);
  return workload;
}
