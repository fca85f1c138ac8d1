/** A checksum shows that a header is as it was written, not that its writer was sound. Readers trust what passes here. */
import type { FamilySchema, Marks, PastLimits, TableEvent, TableSchema } from '@walship/replication-sink';

export interface NotedGap {
  readonly sinceMs: number;
  readonly notedAtMs: number;
}

export interface SegmentHeader {
  /** The checksum of the segment before it in its stream. */
  readonly previous: number | null;
  readonly events: readonly TableEvent[];
  readonly gaps: readonly NotedGap[];
  /** All that its stream has been given so far. Absent from what older versions wrote. */
  readonly marks?: Marks;
}

export interface CheckpointTable {
  readonly schema: TableSchema;
  /** Those that are being archived. */
  readonly families: readonly string[];
  /** In base64. */
  readonly splits: readonly string[];
  /** Each family that has been out of scope, and since when. What was archived of it before then is stale. */
  readonly lapses: readonly (readonly [family: string, timeMs: number])[];
}

export interface StreamEnd {
  /** How many segments it had. */
  readonly length: number;
  /** Its server was gone. */
  readonly isFinished: boolean;
  /** Those of its last segment. */
  readonly marks?: Marks;
}

/** The segments that it counts hold every change from before `untilMs`. */
export interface CheckpointHeader {
  readonly untilMs: number;
  /** The key of the checkpoint that it was built on. */
  readonly previous: string | null;
  readonly streams: Readonly<Record<string, StreamEnd>>;
  readonly tables: readonly CheckpointTable[];
}

/** The year 10000, which leaves room to add to a time and still show it. */
const TIME_MS_MAX = Date.UTC(10_000, 0);
/** A segment's key has twelve digits. */
const SEGMENTS_MAX = 10 ** 12;
const NAME_BYTES_MAX = 255;
const KEY_PARTS_MAX = 8;

export function wrongSegmentField({ previous, events, gaps, marks }: SegmentHeader): string | undefined {
  return firstWrong({
    previous: previous === null || isCount(previous),
    events: isListOf(events, isEvent),
    gaps: isListOf(gaps, (gap) => isTime(gap?.sinceMs) && isTime(gap.notedAtMs)),
    marks: areMarks(marks),
  });
}

/** `timeMs` is the time in its key. */
export function wrongCheckpointField(header: CheckpointHeader, timeMs: number): string | undefined {
  const { untilMs, previous, streams, tables } = header;
  return firstWrong({
    untilMs: untilMs === timeMs && isTime(untilMs),
    previous: previous === null || isCheckpointKey(previous),
    streams:
      isMap(streams) &&
      Object.entries(streams).every(
        ([name, end]) =>
          isName(name) &&
          isCount(end?.length) &&
          end.length < SEGMENTS_MAX &&
          typeof end.isFinished === 'boolean' &&
          areMarks(end.marks),
      ),
    tables: isListOf(tables, isTable),
  });
}

function firstWrong(verdicts: Record<string, boolean>): string | undefined {
  return Object.keys(verdicts).find((field) => !verdicts[field]);
}

/** It becomes part of a path, which must stay inside the archive. */
function isName(name: string): boolean {
  return !/^\.{0,2}$|[/\0]/.test(name) && Buffer.byteLength(name) <= NAME_BYTES_MAX;
}

function isCheckpointKey(key: string): boolean {
  const parts = isText(key) && key.endsWith('.checkpoint') ? key.split('/') : [];
  return parts.length > 0 && parts.length <= KEY_PARTS_MAX && parts.every(isName);
}

function areMarks(marks: Marks = {}): boolean {
  return isMap(marks) && Object.values(marks).every(isText);
}

function isEvent(event: TableEvent): boolean {
  if (!isMap(event)) return false;
  const { table, incarnation, version, timeMs, schema } = event;
  return [table, incarnation, version].every(isText) && isTime(timeMs) && (schema === null || isSchema(schema));
}

function isTable(table: CheckpointTable): boolean {
  return (
    isSchema(table?.schema) &&
    isListOf(table.families, isText) &&
    isListOf(table.splits, isText) &&
    isListOf(table.lapses, (lapse) => Array.isArray(lapse) && isText(lapse[0]) && isTime(lapse[1]))
  );
}

function isSchema(schema: TableSchema): boolean {
  if (!isMap(schema)) return false;
  const { name, incarnation, version, createdAtMs, alteredAtMs = createdAtMs, families, pastLimits = [] } = schema;
  const hasTimes = isTime(createdAtMs) && isTime(alteredAtMs);
  const hasLists = isListOf(families, isFamily) && isListOf(pastLimits, isPastLimits);
  return isText(name) && isText(incarnation) && isCount(version) && hasTimes && hasLists;
}

function isFamily(family: FamilySchema): boolean {
  if (!isMap(family)) return false;
  const { name, versions, minVersions, ttlSeconds, replicationScope, generation = 0 } = family;
  return isText(name) && [versions, minVersions, ttlSeconds, replicationScope, generation].every(isCount);
}

function isPastLimits(limits: PastLimits): boolean {
  if (!isMap(limits)) return false;
  const { family, versions, minVersions, ttlSeconds, untilMs, wallMs } = limits;
  return isText(family) && [versions, minVersions, ttlSeconds].every(isCount) && [untilMs, wallMs].every(isTime);
}

function isListOf<T>(list: readonly T[], test: (item: T) => boolean): boolean {
  return Array.isArray(list) && list.every(test);
}

function isMap(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isCount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

function isTime(ms: number): boolean {
  return typeof ms === 'number' && Math.abs(ms) <= TIME_MS_MAX;
}
