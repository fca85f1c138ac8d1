import type { EditRecord, Peer } from '@walship/wire-protocol';
import { type Change, changesOf, type RecordSource } from './change.js';
import type { Mark, Refill } from './mark.js';
import type { TableEvent } from './table-event.js';

/** Edits were let go before the sink had them. What is stored now follows, in `copied` records. */
export interface Gap {
  /** The sink has had every change stamped up to this time. Of later ones it may never see those since overwritten. */
  readonly sinceMs: number;
}

export interface BatchContext extends RecordSource {
  readonly peer: Peer;
  /** Aborts once nobody waits for this write: it timed out, or the peer was changed, or the server is stopping. */
  readonly signal: AbortSignal;
  /** Set on a batch of its own, without records, that comes before anything from after the gap. */
  readonly gap?: Gap;
  /** These apply before the changes. A sink is told of a table's incarnation no later than with its first change. */
  readonly tableEvents?: readonly TableEvent[];
  /** Set on every batch of a sink that has `readMarks`. */
  readonly mark?: Mark;
  /** Set while a target that keeps marks is being refilled. */
  readonly refill?: Refill;
}

/** Consecutive edits of one log, less what is out of the peer's scope, or a page of a copy. */
export class Batch implements BatchContext {
  /** In log order. Their cell blocks are the bytes that the client sent. */
  readonly records: readonly EditRecord[];
  readonly peer: Peer;
  readonly clusterId: string;
  readonly signal: AbortSignal;
  readonly gap: Gap | undefined;
  readonly tableEvents: readonly TableEvent[];
  readonly mark: Mark | undefined;
  readonly refill: Refill | undefined;
  readonly #source: RecordSource;
  readonly #rejections = new Map<string, string>();
  #discardedEdits = 0;
  #changes: Change[] | undefined;

  constructor(records: readonly EditRecord[], context: BatchContext) {
    this.records = records;
    this.peer = context.peer;
    this.clusterId = context.clusterId;
    this.signal = context.signal;
    this.gap = context.gap;
    this.tableEvents = context.tableEvents ?? [];
    this.mark = context.mark;
    this.refill = context.refill;
    this.#source = context;
  }

  /** The same edits as objects, made on first use. Empty in a batch that only brings tables, a gap or a mark. */
  get changes(): readonly Change[] {
    this.#changes ??= changesOf(this.records, this.#source);
    return this.#changes;
  }

  /**
   * Leaves one table out of this write's acknowledgement. Its edits wait and are offered again, from this batch on,
   * while other tables flow. Status shows `reason`.
   */
  reject(table: string, reason: string): void {
    this.#rejections.set(table, reason);
  }

  /** The reason for each rejected table. */
  get rejections(): ReadonlyMap<string, string> {
    return this.#rejections;
  }

  /** Tells status of edits that the sink dropped on purpose. */
  countDiscarded(edits: number): void {
    this.#discardedEdits += edits;
  }

  get discardedEdits(): number {
    return this.#discardedEdits;
  }
}
