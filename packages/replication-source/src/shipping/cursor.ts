import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Backoff, messageOf } from '@walship/base';
import { editEnd } from '@walship/cells';
import { type CursorReader, type PeerLink, type Place, PROBE_BYTES } from '@walship/peer-link';
import { comparePositions, isDamage, type LogBatch, type LogPosition, type LogReader } from '@walship/wal';
import type { EditRecord } from '@walship/wire-protocol';
import type { QueueLog } from './queue-log.js';

// A batch costs each side as much as a few hundred rows do. So while rows crowd in, a cursor that has caught up lets them
// gather for a moment. Sparse writes never wait.
const GATHER_MS = 4;
const CROWD_ROWS = 16;
const GATHERED_BYTES = 256 * 1024;

/** What a cursor's queue decides for it. */
export interface Route {
  readonly isParked: boolean;
  reader(link: PeerLink, log: LogReader): CursorReader;
  /** The records to ship, out of those read. */
  select(records: readonly Buffer[]): EditRecord[];
  /** Resolves once the records, which were read up to `end`, need no more care from this cursor. */
  deliver(link: PeerLink, records: readonly EditRecord[], end: LogPosition, signal: AbortSignal): Promise<void>;
  onAdvance(): void;
  onError(message: string): void;
}

/** Records, with their place in the window. */
interface Read {
  readonly batch: LogBatch;
  readonly place: Place;
}

/** A stretch of the log that is read and not yet acknowledged. */
interface Flight {
  end: LogPosition;
  isCrowded: boolean;
}

const WITHOUT_THE_LOG = 'If there is no copy, stop the servers and run walship recover, which resyncs the peer.';

/** Reads a log and ships it, several batches at a time. Any failure drops them all, and it starts over from `delivered`. */
export class QueueCursor {
  /** Everything before this is acknowledged or filtered out. */
  delivered: LogPosition;
  /** The last failure, until the cursor moves again. */
  error: string | null = null;
  bufferedBytes = 0;
  readonly #log: QueueLog;
  readonly #route: Route;
  #running: AbortController | undefined;
  #isProbing = false;

  constructor(log: QueueLog, from: LogPosition, route: Route) {
    this.#log = log;
    this.delivered = from;
    this.#route = route;
  }

  /** Ships from `delivered` on, abandoning whatever was in flight. */
  start(link: PeerLink): void {
    this.stop();
    this.#running = new AbortController();
    void this.#run(link, this.#running.signal);
  }

  /** From here on it sends nothing, and does not move. */
  stop(): void {
    this.#running?.abort();
    this.#running = undefined;
  }

  async #run(link: PeerLink, stopped: AbortSignal): Promise<void> {
    const backoff = new Backoff({ maxMs: link.retryMsMax });
    while (!stopped.aborted) {
      const from = this.delivered;
      const attempt = new AbortController();
      setMaxListeners(0, attempt.signal);
      const abort = (): void => attempt.abort(stopped.reason);
      stopped.addEventListener('abort', abort);
      try {
        return await this.#ship(link, attempt);
      } catch (error) {
        attempt.abort(error);
      } finally {
        stopped.removeEventListener('abort', abort);
      }
      if (stopped.aborted) return;
      const { reason } = attempt.signal;
      const message = isDamage(reason) ? `${reason.message} ${WITHOUT_THE_LOG}` : messageOf(reason);
      this.#route.onError(message);
      this.error = message;
      this.#isProbing = true;
      if (this.delivered !== from) backoff.reset();
      await backoff.pause(stopped);
    }
  }

  /** Resolves at the end of a sealed or closed log. */
  async #ship(link: PeerLink, attempt: AbortController): Promise<void> {
    const { signal } = attempt;
    const reader = this.#route.reader(link, await this.#log.open(this.delivered));
    const flights: Flight[] = [];
    const sending = new Set<Promise<void>>();
    try {
      for (let read = await this.#read(link, reader, signal); read; read = await this.#read(link, reader, signal)) {
        const flight = { end: read.batch.end, isCrowded: false };
        const settle = (): void => void sending.delete(sent);
        const sent: Promise<void> = this.#fly(link, read, flight, flights, signal).then(settle, (error) => {
          attempt.abort(error);
          settle();
        });
        sending.add(sent);
        if (this.#isProbing) await sent;
        else if (flight.isCrowded && this.#log.isLive && this.#hasCaughtUp(reader)) await sleep(GATHER_MS);
      }
    } catch (error) {
      // Batches that were read before a damaged record still count.
      await Promise.all(sending);
      throw error;
    } finally {
      await reader.close();
    }
    await Promise.all(sending);
    signal.throwIfAborted();
    this.#advance(reader.position);
  }

  async #read(link: PeerLink, reader: CursorReader, signal: AbortSignal): Promise<Read | undefined> {
    const { isParked } = this.#route;
    const next = (): Promise<LogBatch | undefined> =>
      reader.next(Math.min(link.batchBytesMax, this.#isProbing ? PROBE_BYTES : Infinity), signal);
    const { window } = link;
    signal.throwIfAborted();
    // Waiting for room before reading lets a batch grow while the peer is busy.
    const place = window.enterNow(isParked) ?? (await window.enter(isParked, signal));
    if (reader.mayWait || this.#hasCaughtUp(reader)) {
      // An idle or waiting cursor must not keep a place from its peer's other queues.
      window.leave(place);
      const batch = await next();
      return batch && { batch, place: window.enterNow(isParked) ?? (await window.enter(isParked, signal)) };
    }
    try {
      return { batch: (await next()) as LogBatch, place };
    } catch (error) {
      window.leave(place);
      throw error;
    }
  }

  #hasCaughtUp(reader: LogReader): boolean {
    return comparePositions(reader.position, this.#log.knownEnd as LogPosition) >= 0;
  }

  async #fly(
    link: PeerLink,
    { batch, place }: Read,
    flight: Flight,
    flights: Flight[],
    signal: AbortSignal,
  ): Promise<void> {
    const { records, end } = batch;
    flights.push(flight);
    for (const record of records) place.bytes += record.length;
    this.bufferedBytes += place.bytes;
    try {
      signal.throwIfAborted();
      const selected = this.#route.select(records);
      flight.isCrowded = place.bytes < GATHERED_BYTES && holdsRows(selected, CROWD_ROWS);
      if (selected.length > 0) {
        await this.#route.deliver(link, selected, end, signal);
        this.#isProbing = false;
      }
      signal.throwIfAborted();
    } finally {
      this.bufferedBytes -= place.bytes;
      link.window.leave(place);
    }
    // An early finisher is folded into the flight before it, so `delivered` only ever covers an unbroken prefix.
    const index = flights.indexOf(flight);
    flights.splice(index, 1);
    if (index > 0) flights[index - 1].end = flight.end;
    else this.#advance(flight.end);
  }

  #advance(position: LogPosition): void {
    this.delivered = position;
    this.error = null;
    this.#route.onAdvance();
  }
}

function holdsRows(records: readonly EditRecord[], count: number): boolean {
  let rows = 0;
  for (const { block } of records) {
    for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) if (++rows === count) return true;
  }
  return false;
}
