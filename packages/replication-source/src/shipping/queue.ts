import { comparePositions, type LogFolder, type LogPosition } from '@walship/wal';
import {
  type EditRecord,
  editEnd,
  type Logger,
  messageOf,
  type Peer,
  parseServerName,
  type QueueCounters,
  type QueueStatus,
} from '@walship/wire-protocol';
import { abortable } from '../abortable.js';
import { needsRowOrder } from '../peers/scope.js';
import type { Progress, StoredQueue } from '../queues/stored-queue.js';
import { inRowOrder } from '../sink-peer/row-turns.js';
import { Cursor, type Route } from './cursor.js';
import { LagProbe } from './lag-probe.js';
import type { Link } from './link.js';
import type { QueueLog } from './queue-log.js';
import { select } from './selector.js';

/** How long status may search a log for the oldest edit that is owed. */
const PROBE_MS_MAX = 500;

/** Why a sink's table waits for its copy. It is no fault, and status does not show it as one. */
const BEHIND_COPY = 'Its copy goes first.';

/** The records that may go now, and the tables whose records must all wait. */
export interface Sifted {
  readonly ready: readonly EditRecord[];
  readonly held: ReadonlySet<string>;
}

export interface QueueContext {
  readonly logs: LogFolder;
  readonly logger: Logger;
  onProgress(queue: Queue): void;
  /** Asked of a sink's records. */
  sift?(peer: Peer, records: readonly EditRecord[], signal: AbortSignal): Promise<Sifted>;
}

interface Parking {
  readonly cursor: Cursor;
  readonly reason: string | null;
  /** The end of the batch that was rejected. */
  readonly until: LogPosition;
}

interface Waiter {
  isReached(): boolean;
  resolve(): void;
}

/** One log on its way to one peer: a main cursor, and one more for each table that the peer rejects. */
export class Queue {
  /** As it was stored when this server began with it. */
  readonly stored: StoredQueue;
  readonly log: QueueLog;
  readonly #context: QueueContext;
  readonly #main: Cursor;
  readonly #parked = new Map<string, Parking>();
  /** By parked table, and under `undefined` for the others. */
  readonly #probes = new Map<string | undefined, LagProbe>();
  readonly #waiters = new Set<Waiter>();
  readonly #closed = new AbortController();
  readonly #counters: { -readonly [Name in keyof QueueCounters]: QueueCounters[Name] } = {
    recordsRead: 0,
    recordsFiltered: 0,
    recordsShipped: 0,
    rowsShipped: 0,
    batchesShipped: 0,
    bytesShipped: 0,
    editsDiscarded: 0,
    failures: 0,
    lastShippedAtMs: null,
    ageOfLastShippedMs: 0,
  };
  #peer: Peer;
  #link: Link | undefined;
  /** Nothing owed was logged before this. */
  #owedSinceMs: number;

  /** It ships nothing until `configure` gives it a link. */
  constructor(stored: StoredQueue, log: QueueLog, peer: Peer, context: QueueContext) {
    this.stored = stored;
    this.log = log;
    this.#peer = peer;
    this.#context = context;
    this.#owedSinceMs = parseServerName(stored.owner).startCode;
    const main = stored.cursors?.main ?? stored.position;
    this.#main = this.#newCursor(undefined, main);
    for (const [table, from] of stored.cursors?.parked ?? []) {
      this.#parked.set(table, { cursor: this.#newCursor(table, from), reason: null, until: main });
    }
  }

  /** Everything before this is delivered, for every table. */
  get position(): LogPosition {
    let position = this.#main.delivered;
    for (const { cursor } of this.#parked.values()) {
      if (comparePositions(cursor.delivered, position) < 0) position = cursor.delivered;
    }
    return position;
  }

  get progress(): Progress {
    const parked = [...this.#parked].map(([table, { cursor }]) => [table, cursor.delivered] as const);
    return { position: this.position, cursors: parked.length > 0 ? { main: this.#main.delivered, parked } : undefined };
  }

  /** Whether it reads a dead server's log, and has delivered all of it. */
  get isDrained(): boolean {
    const { isLive, knownEnd } = this.log;
    return !isLive && knownEnd !== undefined && comparePositions(this.position, knownEnd) >= 0;
  }

  /** From this call on, only what `peer` admits is sent, and nothing without a link. */
  configure(peer: Peer, link: Link | undefined): void {
    this.#peer = peer;
    this.#link = link;
    this.#probes.clear();
    for (const cursor of this.#cursors()) {
      cursor.error = null;
      if (link) cursor.start(link);
      else cursor.stop();
    }
  }

  /** Those who wait for delivery are told `reason`. */
  close(reason: Error): void {
    this.configure(this.#peer, undefined);
    this.#closed.abort(reason);
  }

  /** Resolves once nothing before `mark` is owed or, without a mark, nothing of a dead server's log. */
  async delivered(mark: LogPosition | undefined, signal: AbortSignal): Promise<void> {
    const isReached = (): boolean => (mark ? comparePositions(this.position, mark) >= 0 : this.isDrained);
    // A disabled peer's cursors stand still, even before records that are not for it.
    if (!this.#link && (await this.#owesNothing(mark, signal))) return;
    if (isReached()) return;
    const waiter = { isReached, resolve: (): void => {} };
    this.#waiters.add(waiter);
    try {
      const reached = new Promise<void>((resolve) => {
        waiter.resolve = resolve;
      });
      await abortable(abortable(reached, signal), this.#closed.signal);
    } catch (error) {
      // A queue with nothing left is closed as soon as its seal is known, which may be before its cursor has moved.
      if (!isReached()) throw error;
    } finally {
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
  }

  async status(): Promise<QueueStatus> {
    const { name, peerIdentity, holder, owner } = this.stored;
    const { readError, ...backlog } = await this.#backlog();
    const parked = [...this.#parked].map(([table, { cursor, reason, until }]) => {
      const error = cursor.error ?? (comparePositions(cursor.delivered, until) < 0 ? reason : null);
      return { table, error: error === BEHIND_COPY ? null : error };
    });
    const stuck = parked.filter(({ error }) => error).map(({ table, error }) => `Table ${table} waits: ${error}`);
    return {
      ...{ name, peerIdentity, server: holder, owner, kind: owner === holder ? 'normal' : 'recovered' },
      ...backlog,
      lagMs: Math.max(backlog.lagMs, this.#link?.target.lagMs ?? 0),
      ...this.#counters,
      error: this.#link?.problem ?? this.#main.error ?? readError ?? (stuck.join(' ') || null),
      bufferedBytes: this.#cursors().reduce((sum, cursor) => sum + cursor.bufferedBytes, 0),
      parked,
    };
  }

  async #backlog(): Promise<Pick<QueueStatus, 'lagMs' | 'backlogBytes' | 'logs'> & { readError?: string }> {
    const from = this.position;
    const askedAtMs = Date.now();
    // Where the log cannot tell, the lag errs on the large side.
    const figures = { lagMs: Math.max(1, askedAtMs - this.#owedSinceMs), backlogBytes: 0, logs: 1 };
    try {
      const end = await this.log.end();
      figures.logs = Math.max(1, end.file - from.file + 1);
      figures.backlogBytes = await this.#context.logs.bytesBetween(this.stored.owner, from, end);
      const oldestMs = await this.#oldestOwedMs(end, AbortSignal.timeout(PROBE_MS_MAX));
      figures.lagMs = oldestMs === undefined ? 0 : Math.max(1, Date.now() - oldestMs);
      this.#owedSinceMs = oldestMs ?? askedAtMs;
      return figures;
    } catch (error) {
      // A file that the queue has left meanwhile may be gone.
      return this.position.file > from.file ? this.#backlog() : { ...figures, readError: messageOf(error) };
    }
  }

  /** A log that cannot be read may owe anything, and status says why. */
  async #owesNothing(mark: LogPosition | undefined, signal: AbortSignal): Promise<boolean> {
    try {
      return (await this.#oldestOwedMs(mark ?? (await this.log.end()), signal)) === undefined;
    } catch {
      return false;
    }
  }

  async #oldestOwedMs(until: LogPosition, signal: AbortSignal): Promise<number | undefined> {
    const cursors = [
      [undefined, this.#main.delivered] as const,
      ...[...this.#parked].map(([table, { cursor }]) => [table, cursor.delivered] as const),
    ];
    let oldestMs: number | undefined;
    for (const [table, from] of cursors) {
      const owedMs = await this.#probe(table).oldestOwedMs(from, until, signal);
      if (owedMs !== undefined) oldestMs = Math.min(owedMs, oldestMs ?? owedMs);
    }
    return oldestMs;
  }

  /** The main probe looks at parked tables too, which are owed all the same. So no edit hides while one is unparked. */
  #probe(table: string | undefined): LagProbe {
    const wants = (name: string): boolean => table === undefined || name === table;
    const probe =
      this.#probes.get(table) ??
      new LagProbe(this.#context.logs, this.stored.owner, (records) => select(this.#peer, records, wants).owed);
    this.#probes.set(table, probe);
    return probe;
  }

  #cursors(): Cursor[] {
    return [this.#main, ...[...this.#parked.values()].map(({ cursor }) => cursor)];
  }

  #newCursor(table: string | undefined, from: LogPosition): Cursor {
    const wants = (name: string): boolean => (table === undefined ? !this.#parked.has(name) : name === table);
    const deliver: Route['deliver'] = async (link, records, end, signal) => {
      const rejections = await this.#offer(link, records, signal);
      if (table === undefined) for (const [name, reason] of rejections) this.#park(link, name, reason, end);
      else if (rejections.has(table)) throw new Error(rejections.get(table));
    };
    return new Cursor(this.log, from, {
      isParked: table !== undefined,
      reader: (link, log) =>
        link.target.reader?.(log, {
          owner: this.stored.owner,
          isLive: this.log.isLive,
          wants,
          owed: (records) => select(this.#peer, records, wants).owed,
          park: (name, reason, until) => {
            const parking = this.#parked.get(name);
            if (parking) this.#parked.set(name, { ...parking, reason, until });
            else this.#park(link, name, reason, until);
          },
        }) ?? log,
      select: (records) => {
        const { owed, read } = select(this.#peer, records, wants);
        this.#counters.recordsRead += read;
        this.#counters.recordsFiltered += read - owed.length;
        return owed;
      },
      deliver: (link, records, end, signal) => {
        if (!needsRowOrder(this.#peer)) return deliver(link, records, end, signal);
        // While it waited its turn, a table of its may have been parked.
        const stillWanted = (): readonly EditRecord[] => records.filter((record) => wants(record.table));
        return inRowOrder(records, signal, () => deliver(link, stillWanted(), end, signal));
      },
      onAdvance: () => {
        for (const [name, { cursor }] of [...this.#parked]) {
          const isIdle = cursor.error === null && cursor.bufferedBytes === 0;
          if (table === undefined ? isIdle : name === table) this.#unparkIfCaughtUp(name);
        }
        this.#onAdvance();
      },
      onError: (error) => {
        if (error === BEHIND_COPY) return;
        this.#counters.failures++;
        this.#context.logger.warn({ queue: this.stored.name, table, error }, 'Shipping failed');
      },
    });
  }

  /** walship takes a copy and live edits in any order. For other peers, a table whose copy is behind is parked. */
  async #offer(link: Link, records: readonly EditRecord[], signal: AbortSignal): Promise<ReadonlyMap<string, string>> {
    if (!needsRowOrder(this.#peer) || !this.#context.sift) return this.#send(link, records, signal);
    const { ready, held } = await this.#context.sift(this.#peer, records, signal);
    signal.throwIfAborted();
    const rejections = ready.length > 0 ? await this.#send(link, ready, signal) : [];
    return new Map([...rejections, ...[...held].map((table) => [table, BEHIND_COPY] as const)]);
  }

  async #send(link: Link, records: readonly EditRecord[], signal: AbortSignal): Promise<ReadonlyMap<string, string>> {
    const { rejections, discardedEdits } = await link.send(records, signal);
    signal.throwIfAborted();
    const counters = this.#counters;
    const shipped = rejections.size === 0 ? records : records.filter(({ table }) => !rejections.has(table));
    counters.editsDiscarded += discardedEdits;
    if (shipped.length > 0) {
      counters.batchesShipped++;
      counters.recordsShipped += shipped.length;
      for (const { block } of shipped) {
        counters.bytesShipped += block.length;
        for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) counters.rowsShipped++;
      }
      counters.lastShippedAtMs = Date.now();
      counters.ageOfLastShippedMs = Math.max(0, counters.lastShippedAtMs - shipped[shipped.length - 1].writeTimeMs);
    }
    return rejections;
  }

  /** The main cursor has not passed the rejected batch, nor any other that is in flight, so its position covers them all. */
  #park(link: Link, table: string, reason: string, until: LogPosition): void {
    if (this.#parked.has(table)) return;
    const cursor = this.#newCursor(table, this.#main.delivered);
    this.#parked.set(table, { cursor, reason, until });
    cursor.start(link);
  }

  /**
   * Hands a table back to the main cursor once that means sending about a batch again at most. The main cursor starts
   * over from the table's place, since what it has in flight left the table out. A table that is ahead waits for it, or
   * its last edits would be sent twice.
   */
  #unparkIfCaughtUp(table: string): void {
    const { cursor, until } = this.#parked.get(table) as Parking;
    const link = this.#link as Link;
    const [mine, main] = [cursor.delivered, this.#main.delivered];
    const isNear = comparePositions({ file: mine.file, offset: mine.offset + link.batchBytesMax }, main) >= 0;
    if (!isNear || comparePositions(mine, until) < 0 || comparePositions(mine, main) > 0) return;
    cursor.stop();
    this.#parked.delete(table);
    this.#probes.clear();
    this.#main.delivered = mine;
    this.#main.start(link);
  }

  #onAdvance(): void {
    for (const waiter of this.#waiters) if (waiter.isReached()) waiter.resolve();
    this.#context.onProgress(this);
  }
}
