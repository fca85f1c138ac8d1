import type { Pair, Workload } from '@walship/load-generator';

/** One product in one setting. */
export interface Contender {
  readonly name: string;
  readonly product: 'walship' | 'HBase' | 'PostgreSQL';
  readonly workloads: readonly Workload[];
  /** Starts a source and its peer. */
  start(): Promise<Running>;
  /** Starts one more cluster, and resolves to the seconds until it served. */
  launchSeconds?(): Promise<number>;
}

export interface Running extends AsyncDisposable {
  readonly pair: Pair;
  /** Of the hungrier of the two servers. */
  peakMb?(): Promise<number>;
  /** Keeps it from using the processor while another has its turn. */
  setAside?(isAside: boolean): void;
}
