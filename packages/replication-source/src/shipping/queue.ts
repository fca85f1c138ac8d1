import { abortable, type Logger } from '@walship/base';
import { inRowOrder, type PeerLink } from '@walship/peer-link';
import { needsRowOrder, type Progress, type StoredQueue } from '@walship/peers';
import { comparePositions, type LogFolder, type LogPosition } from '@walship/wal';
import type { EditRecord, Peer, QueueStatus } from '@walship/wire-protocol';
import { Backlog } from './backlog.js';
import { BatchSender, BEHIND_COPY, type Sift } from './batch-sender.js';
import { QueueCursor, type Route } from './cursor.js';
import type { QueueLog } from './queue-log.js';
import { select } from './selector.js';

export interface QueueContext {
  readonly logs: LogFolder;
  readonly logger: Logger;
  onProgress(queue: Queue): void;
  readonly sift?: Sift;
}

interface Parking {
  readonly cursor: QueueCursor;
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
  readonly #main: QueueCursor;
  readonly #parked = new Map<string, Parking>();
  readonly #backlog: Backlog;
  readonly #sender: BatchSender;
  readonly #waiters = new Set<Waiter>();
  readonly #closed = new AbortController();
  #peer: Peer;
  #link: PeerLink | undefined;

  /** It ships nothing until `configure` gives it a link. */
  constructor(stored: StoredQueue, log: QueueLog, peer: Peer, context: QueueContext) {
    this.stored = stored;
    this.log = log;
    this.#peer = peer;
    this.#context = context;
    this.#backlog = new Backlog(this, context.logs);
    this.#sender = new BatchSender(context.sift);
    const main = stored.cursors?.main ?? stored.position;
    this.#main = this.#newCursor(undefined, main);
    for (const [table, from] of stored.cursors?.parked ?? []) {
      this.#parked.set(table, { cursor: this.#newCursor(table, from), reason: null, until: main });
    }
  }

  get peer(): Peer {
    return this.#peer;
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
  configure(peer: Peer, link: PeerLink | undefined): void {
    this.#peer = peer;
    this.#link = link;
    this.#backlog.reset();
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
    if (!this.#link && (await this.#backlog.owesNothing(mark, signal))) return;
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
    const { readError, ...backlog } = await this.#backlog.measure();
    const parked = [...this.#parked].map(([table, { cursor, reason, until }]) => {
      const error = cursor.error ?? (comparePositions(cursor.delivered, until) < 0 ? reason : null);
      return { table, error: error === BEHIND_COPY ? null : error };
    });
    const stuck = parked.filter(({ error }) => error).map(({ table, error }) => `Table ${table} waits: ${error}`);
    return {
      ...{ name, peerIdentity, server: holder, owner, kind: owner === holder ? 'normal' : 'recovered' },
      ...backlog,
      lagMs: Math.max(backlog.lagMs, this.#link?.target.lagMs ?? 0),
      ...this.#sender.counters,
      error: this.#link?.problem ?? this.#main.error ?? readError ?? (stuck.join(' ') || null),
      bufferedBytes: this.#cursors().reduce((sum, cursor) => sum + cursor.bufferedBytes, 0),
      parked,
    };
  }

  #cursors(): QueueCursor[] {
    return [this.#main, ...[...this.#parked.values()].map(({ cursor }) => cursor)];
  }

  #newCursor(table: string | undefined, from: LogPosition): QueueCursor {
    const wants = (name: string): boolean => (table === undefined ? !this.#parked.has(name) : name === table);
    const deliver: Route['deliver'] = async (link, records, end, signal) => {
      const rejections = await this.#sender.offer(this.#peer, link, records, signal);
      if (table === undefined) for (const [name, reason] of rejections) this.#park(link, name, reason, end);
      else if (rejections.has(table)) throw new Error(rejections.get(table));
    };
    return new QueueCursor(this.log, from, {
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
        this.#sender.counters.recordsRead += read;
        this.#sender.counters.recordsFiltered += read - owed.length;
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
        this.#sender.counters.failures++;
        this.#context.logger.warn({ queue: this.stored.name, table, error }, 'Shipping failed');
      },
    });
  }

  /** The main cursor has not passed the rejected batch, nor any other that is in flight, so its position covers them all. */
  #park(link: PeerLink, table: string, reason: string, until: LogPosition): void {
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
    const link = this.#link as PeerLink;
    const [mine, main] = [cursor.delivered, this.#main.delivered];
    const isNear = comparePositions({ file: mine.file, offset: mine.offset + link.batchBytesMax }, main) >= 0;
    if (!isNear || comparePositions(mine, until) < 0 || comparePositions(mine, main) > 0) return;
    cursor.stop();
    this.#parked.delete(table);
    this.#backlog.reset();
    this.#main.delivered = mine;
    this.#main.start(link);
  }

  #onAdvance(): void {
    for (const waiter of this.#waiters) if (waiter.isReached()) waiter.resolve();
    this.#context.onProgress(this);
  }
}
