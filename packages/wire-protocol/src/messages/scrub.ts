import { type KeyRange, printable } from '@walship/cells';
import type { Method, RegionRequest } from './method.js';

const KEY_BYTES_SHOWN = 100;

/** Bytes of a store file that cannot be read. Reads of the rows from `start` up to `stop` fail. */
export interface StoreDamage extends KeyRange {
  readonly table: string;
  readonly region: string;
  /** The file's path. */
  readonly file: string;
  /** Where the damage begins. Null if the file cannot be opened at all. */
  readonly offset: number | null;
  /** Such as "its checksum does not match". */
  readonly problem: string;
}

export interface ScrubRequest {
  /** Refills what is damaged from peers and archives, if they hold all of it. */
  readonly repair?: boolean;
  /** With `repair`: gives up what none of them holds. */
  readonly acceptLoss?: boolean;
  /** With `repair`: the key of a cluster that feeds this one, in place of the key that it has given itself. */
  readonly from?: string;
}

export interface ScrubResult {
  readonly filesChecked: number;
  readonly bytesChecked: number;
  /** What is still damaged. */
  readonly damage: readonly StoreDamage[];
  /** What was refilled in full, with the peers and clusters that had it. */
  readonly mended: readonly (StoreDamage & { readonly sources: readonly string[] })[];
  /** What was given up, with the families that may have lost edits. */
  readonly lost: readonly (StoreDamage & { readonly families: readonly string[] })[];
  /** Why something could not be checked or mended, and what to do. */
  readonly problems: readonly string[];
  /** What else an operator should know of a repair. */
  readonly notes: readonly string[];
}

export interface ScrubMethods {
  /** Checks all of a region's files, and answers once done. A repair is abandoned if the caller goes away. */
  scrubRegion: Method<RegionRequest & ScrubRequest, ScrubResult>;
}

/** Such as "the rows of table t from 'a' through 'c'". */
export function describeRows({ table, start, stop }: Pick<StoreDamage, 'table' | 'start' | 'stop'>): string {
  const quoted = (key: Buffer): string =>
    `'${printable(key.subarray(0, KEY_BYTES_SHOWN))}${key.length > KEY_BYTES_SHOWN ? '...' : ''}'`;
  if (start.length === 0 && stop.length === 0) return `all rows of table ${table}`;
  const from = start.length === 0 ? 'from its start' : `from ${quoted(start)}`;
  const to = stop.at(-1) === 0 ? `through ${quoted(stop.subarray(0, -1))}` : `up to ${quoted(stop)}`;
  return `the rows of table ${table} ${from} ${stop.length === 0 ? 'to its end' : to}`;
}

/** One sentence for an operator, without what to do. */
export function describeDamage(damage: StoreDamage): string {
  const { file, offset, problem } = damage;
  const what = offset === null ? 'cannot be opened' : `is damaged at byte ${offset}`;
  return `Store file ${file} ${what}: ${problem}. This affects ${describeRows(damage)}.`;
}
