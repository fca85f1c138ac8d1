import { MiB } from '../fill.js';

/** A table and what is written to it. Each row is written `rounds` times, and then some may be deleted. */
export interface Shape {
  readonly rows: number;
  readonly valueBytes: number;
  /** What its rates count. Rows by default. */
  readonly unit?: 'MB' | 'cells';
  readonly columns?: number;
  readonly rounds?: number;
  readonly versions?: number;
  readonly regions?: number;
  readonly isSequential?: boolean;
  /** One row in this many is not deleted. */
  readonly keepsOneIn?: number;
  /** The interfaces that it goes through after the client. All by default. */
  readonly via?: readonly string[];
}

const CLUSTERS = ['replication', 'verify', 'copy'];
const PEERS = [...CLUSTERS, 'custom', 'webhook', 'postgres', 'archive'];
/** The default of `walship.memstore.size`. */
const MEMORY_BUDGET_BYTES = 128 * MiB;

export const SHAPES: Readonly<Record<string, Shape>> = {
  /** The ordinary case, for the others to be read against. */
  random: { rows: 300_000, valueBytes: 100, via: CLUSTERS },
  sequential: { rows: 300_000, valueBytes: 100, isSequential: true, via: CLUSTERS },
  '10-byte': { rows: 100_000, valueBytes: 10 },
  '1-mb': { rows: 100, valueBytes: 1_000_000, unit: 'MB' },
  columns: { rows: 30, columns: 10_000, valueBytes: 10, unit: 'cells' },
  hot: { rows: 10, rounds: 10_000, valueBytes: 100, via: PEERS },
  'hot-versions': { rows: 10, rounds: 10_000, versions: 5, valueBytes: 100, via: PEERS },
  deletes: { rows: 100_000, keepsOneIn: 100, valueBytes: 100, via: PEERS },
  regions: { rows: 300_000, regions: 1000, valueBytes: 100, via: [...CLUSTERS, 'custom', 'archive', 'export'] },
  large: { rows: Math.ceil((10 * MEMORY_BUDGET_BYTES) / 1000), valueBytes: 1000, via: ['replication', 'verify'] },
};
