import { isDamage } from '../errors.js';
import { checkpointKeys, readObject } from '../format.js';
import type { CheckpointHeader } from '../header-fields.js';
import type { Storage } from '../storage/storage.js';
import { formatTime } from '../time.js';
import { allLengths, readSegments } from './segments.js';

const PROBLEMS_MAX = 100;

export interface HistoryReport {
  readonly history: string;
  readonly segments: number;
  readonly bytes: number;
  /** Each table that is being archived, and the time from which it can be restored as it is now. */
  readonly tables: readonly { readonly name: string; readonly fromMs: number }[];
  /** The latest time that the cluster has vouched for. Null until the first copy has finished. */
  readonly completeUntilMs: number | null;
  /** The first 100 gaps, and missing or damaged files. */
  readonly problems: readonly string[];
  readonly problemCount: number;
}

/**
 * Reads every byte. Checkpoints come first, so that a writer at work is never taken for damage.
 * `earlierUntilMs` is where the peer's timeline before this one ends.
 */
export async function checkHistory(
  storage: Storage,
  history: string,
  earlierUntilMs: number | null,
): Promise<HistoryReport> {
  const problems: string[] = [];
  let problemCount = 0;
  const note = (problem: string): void => {
    if (problemCount++ < PROBLEMS_MAX) problems.push(problem);
  };
  const { firstMs, last, counted } = await readCheckpoints(storage, history, note);
  if (earlierUntilMs !== null) {
    const span = `${formatTime(earlierUntilMs)} ${last ? `to ${formatTime(firstMs)}` : 'on'}`;
    note(
      `There is a gap from ${span}, before a refill. Delete the earlier history once its times are no longer wanted.`,
    );
  }

  let [segments, bytes] = [0, 0];
  const copiedAtMs = new Map<string, number>();
  for await (const segment of readSegments(storage, history, await allLengths(storage, history, counted), note)) {
    segments++;
    bytes += segment.bytes;
    for (const { sinceMs, notedAtMs } of segment.header.gaps) {
      const span = `${formatTime(sinceMs)} to ${formatTime(notedAtMs)}`;
      note(`There is a gap from ${span}: the cluster let its logs go before they were archived.`);
    }
    for (const { copied, path, incarnation, writeTimeMs } of segment.records) {
      if (copied && path.length === 0)
        copiedAtMs.set(incarnation, Math.max(writeTimeMs, copiedAtMs.get(incarnation) ?? 0));
    }
  }
  const tables = (last?.tables ?? [])
    .filter(({ families }) => families.length > 0)
    .map(({ schema: { name, incarnation, createdAtMs } }) => ({
      name,
      fromMs: Math.max(firstMs, createdAtMs + 1, (copiedAtMs.get(incarnation) ?? 0) + 1),
    }));
  return { history, segments, bytes, tables, completeUntilMs: last?.untilMs ?? null, problems, problemCount };
}

async function readCheckpoints(
  storage: Storage,
  history: string,
  note: (problem: string) => void,
): Promise<{ firstMs: number; last: CheckpointHeader | undefined; counted: Map<string, number> }> {
  const counted = new Map<string, number>();
  let [firstMs, lastKey] = [Number.POSITIVE_INFINITY, ''];
  let last: CheckpointHeader | undefined;
  for await (const key of checkpointKeys(storage, history)) {
    try {
      last = (await readObject<CheckpointHeader>(storage, key)).header;
      firstMs = Math.min(firstMs, last.untilMs);
      const { previous, streams } = last;
      if (previous !== null && previous !== lastKey && !(await storage.get(previous))) note(`${previous} is missing.`);
      for (const [name, { length }] of Object.entries(streams))
        counted.set(name, Math.max(length, counted.get(name) ?? 0));
    } catch (error) {
      if (!isDamage(error)) throw error;
      note(error.message);
    }
    lastKey = key;
  }
  return { firstMs, last, counted };
}
