import { ArchiveError, isDamage } from '../errors.js';
import { checkpointKeys, type HistoryName, historyNames, numberIn, parseHistoryName, readObject } from '../format.js';
import type { CheckpointHeader } from '../header-fields.js';
import { type ArchiveOptions, openStorage } from '../storage/location.js';
import type { Storage } from '../storage/storage.js';
import { formatTime } from '../time.js';
import { checkHistory, type HistoryReport } from './check.js';
import { type Moment, type ReadOptions, type Snapshot, takeSnapshot } from './snapshot.js';

/** How many checkpoints on each side of a time are tried, if the nearest is damaged. */
const SPARES = 8;

interface Placed extends Moment {
  /** The time of its history's first checkpoint. */
  readonly startMs: number | undefined;
  /** When the next of its peer's timelines starts. */
  readonly resumesAtMs?: number;
}

/** Reads an archive, and never changes it. It may be written meanwhile. */
export class Archive {
  readonly #storage: Storage;

  constructor(options: ArchiveOptions) {
    this.#storage = openStorage(options);
  }

  /** Finds gaps and missing or damaged files, in each history or in one. */
  async check({ history }: Pick<ReadOptions, 'history'> = {}): Promise<HistoryReport[]> {
    const reports: HistoryReport[] = [];
    for (const timelines of await this.#histories(history)) {
      let earlier: HistoryReport | undefined;
      for (const name of timelines) {
        const report = await checkHistory(this.#storage, name, earlier?.completeUntilMs ?? null);
        if (report.completeUntilMs !== null) earlier = report;
        reports.push(report);
      }
    }
    return reports;
  }

  /** Rejects unless the tables can be had exactly as they were. */
  async read(options: ReadOptions = {}): Promise<Snapshot> {
    const { untilMs, salvage } = options;
    if (untilMs !== undefined && Number.isNaN(new Date(untilMs).getTime())) {
      throw new ArchiveError('BAD_ARGUMENT', 'untilMs is a time in epoch milliseconds.');
    }
    const moments: Placed[] = [];
    for (const timelines of await this.#histories(options.history))
      moments.push(await this.#momentAmong(timelines, options));
    const moment = choose(moments, options);
    if (!moment.after && !salvage) throw moment.resumesAtMs ? inGap(moment, moment.resumesAtMs) : notVouchedFor(moment);
    return takeSnapshot(this.#storage, moment, options);
  }

  /** For each peer that has written here, its timelines, oldest first. A name without a number stands for them all. */
  async #histories(only: string | undefined): Promise<string[][]> {
    const all: HistoryName[] = [];
    for (const history of await historyNames(this.#storage)) {
      const folders = await this.#storage.folders(`${history.name}/`);
      if (folders.includes('streams') || folders.includes('checkpoints')) all.push(history);
    }
    const byPeer = new Map<string, string[]>();
    for (const { name, first, timeline } of all) {
      if ([undefined, first, `${first}_${timeline}`].includes(only))
        byPeer.set(first, [...(byPeer.get(first) ?? []), name]);
    }
    if (byPeer.size > 0) return [...byPeer.values()];
    const names = all.map(({ name }) => name).join(', ');
    const lack = names ? `has no history ${only}, only ${names}` : 'holds no archive. Check the location';
    throw new ArchiveError('ARCHIVE_NOT_FOUND', `${this.#storage.name} ${lack}.`);
  }

  /** A refill's timeline counts from its first checkpoint. Until then, the one before it has the last word. */
  async #momentAmong(timelines: readonly string[], options: ReadOptions): Promise<Placed> {
    const moments: Placed[] = [];
    for (const history of timelines.toReversed()) {
      const moment = await this.#momentIn(history, options);
      if (moment.startMs !== undefined && moment.startMs <= moment.untilMs) {
        return { ...moment, resumesAtMs: moments.findLast(({ startMs }) => startMs)?.startMs };
      }
      moments.push(moment);
    }
    const moment = moments.findLast(({ startMs }) => startMs) ?? moments[0];
    if (!moment.startMs || parseHistoryName(moment.history).timeline === 0) return moment;
    return { ...moment, after: undefined, completeUntilMs: null, resumesAtMs: moment.startMs };
  }

  async #momentIn(history: string, { untilMs: asked, salvage }: ReadOptions): Promise<Placed> {
    let startMs: number | undefined;
    const [earlier, later]: string[][] = [[], []];
    let completeUntilMs: number | null = null;
    for await (const key of checkpointKeys(this.#storage, history)) {
      completeUntilMs = numberIn(key);
      startMs ??= completeUntilMs;
      if (completeUntilMs < (asked ?? Number.POSITIVE_INFINITY)) earlier.unshift(key);
      else later.push(key);
      earlier.splice(SPARES);
      later.splice(SPARES);
    }
    const after = await this.#takeSound(asked === undefined && !salvage ? earlier : later);
    const before = await this.#takeSound(earlier);
    const untilMs = asked ?? after?.untilMs ?? Number.POSITIVE_INFINITY;
    return {
      history,
      untilMs,
      completeUntilMs: (after ? completeUntilMs : before?.untilMs) ?? null,
      before,
      after,
      startMs,
    };
  }

  async #takeSound(keys: string[]): Promise<CheckpointHeader | undefined> {
    for (let key = keys.shift(); key; key = keys.shift()) {
      try {
        return (await readObject<CheckpointHeader>(this.#storage, key)).header;
      } catch (error) {
        if (!isDamage(error)) throw error;
      }
    }
    return undefined;
  }
}

/** Histories may be of different clusters, so one is taken unasked only if no other spans the time. */
function choose(moments: readonly Placed[], { untilMs }: ReadOptions): Placed {
  const spanning = moments.filter(({ before, after }) => untilMs !== undefined && before && after);
  if (moments.length === 1 || spanning.length === 1) return spanning[0] ?? moments[0];
  const names = moments.map(
    ({ history, completeUntilMs: endMs }) =>
      `${parseHistoryName(history).first} (${endMs ? `until ${formatTime(endMs)}` : 'unfinished'})`,
  );
  throw new ArchiveError('BAD_ARGUMENT', `Several peers have written here. Name a history: ${names.join(', ')}.`);
}

function inGap({ completeUntilMs }: Moment, resumesAtMs: number): ArchiveError {
  const earlier = completeUntilMs === null ? '' : `up to ${formatTime(completeUntilMs)}, or `;
  const message = `That time is in a gap in the archive, before a refill. Give one ${earlier}from ${formatTime(resumesAtMs)} on.`;
  return new ArchiveError('ARCHIVE_INCOMPLETE', message);
}

function notVouchedFor({ history, completeUntilMs }: Moment): ArchiveError {
  const wait = `run wait_for_replication '${history.slice(0, history.indexOf('-'))}' if the cluster is up`;
  const message =
    completeUntilMs === null
      ? `The archive's first copy has not finished. Salvage what is there, or ${wait}.`
      : `The archive is known to be complete only until ${formatTime(completeUntilMs)}. Give that time, or ${wait}.`;
  return new ArchiveError('ARCHIVE_INCOMPLETE', message);
}
