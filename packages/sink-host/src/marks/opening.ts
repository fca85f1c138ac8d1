import type { Marks, Refill } from '@walship/replication-sink';
import type { Peer } from '@walship/wire-protocol';
import type { SinkTargetContext } from '../context.js';
import type { MarkRecords } from './records.js';
import type { MarkWriter } from './writer.js';

/** The calls into a sink that keeping its marks takes. */
export interface MarkedSink {
  /** As it is now. */
  peer(): Peer;
  readMarks(): Promise<Marks>;
  /** Writes a batch that has only a mark, and perhaps word of a refill. */
  writeEmpty(refill: Refill | undefined, timeoutMs: number): Promise<void>;
  /** Empty if the sink has none. */
  lostEditsAdvice(timeline: number): string;
}

/** One opening of a sink that keeps marks: on one server, for one peer, in one timeline. */
export interface OpeningContext extends SinkTargetContext {
  readonly sink: MarkedSink;
  readonly timeline: number;
  readonly records: MarkRecords;
  readonly marker: MarkWriter;
}
