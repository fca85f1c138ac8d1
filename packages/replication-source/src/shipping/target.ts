import type { Batch, Sink } from '@walship/replication-sink';
import type { LogReader } from '@walship/wal';
import type { Peer } from '@walship/wire-protocol';
import type { ReaderRoute } from '../sink-peer/ordered-reader.js';
import type { CursorReader } from './cursor.js';

/** How long a target has for a batch. */
export interface Pace {
  readonly timeoutMs: number;
  /** A part of the batch is through, so the time starts again. */
  onProgress(): void;
}

/** Where one peer's batches go, from the peer's enabling until it is disabled or removed. */
export interface Target extends Pick<Sink, 'batchBytesMax' | 'batchesInFlightMax'> {
  /** Why a write would fail now, if that is known without one. */
  readonly problem: string | null;
  /** How long ago it was last known to hold all that it has acknowledged, or 0 if it is now. */
  readonly lagMs?: number;
  /** The peer has been changed. */
  configure?(peer: Peer): void;
  write(batch: Batch, pace: Pace): unknown;
  /** Has a say in how far, and how soon, a cursor reads. */
  reader?(log: LogReader, route: ReaderRoute): CursorReader;
  close(): Promise<void>;
}
