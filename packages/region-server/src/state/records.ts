/** What a cluster's region servers keep in ZooKeeper, and where. */
import type { LogPosition } from '@walship/wal';
import type { Attributes, KeyRange, Predecessor, TableSchema } from '@walship/wire-protocol';

export const paths = {
  master: '/master',
  /** Its version counts the servers ever started, which gives each the number that its stamps carry. */
  starts: '/starts',
  servers: '/rs',
  server: (server: string): string => `/rs/${server}`,
  /** Servers that are stopping, and take no more regions. */
  draining: '/draining',
  drainingServer: (server: string): string => `/draining/${server}`,
  logs: '/logs',
  log: (server: string): string => `/logs/${server}`,
  seal: (server: string): string => `/logs/${server}/seal`,
  namespaces: '/namespaces',
  namespace: (name: string): string => `/namespaces/${name}`,
  tables: '/tables',
  table: (name: string): string => `/tables/${name}`,
  drops: '/drops',
  drop: (incarnation: string): string => `/drops/${incarnation}`,
  /** The latest drops that have been logged, named so that they sort by time. */
  pastDrops: '/pastDrops',
  pastDrop: (name: string): string => `/pastDrops/${name}`,
  /** Its data has the time in the latest incarnation. */
  incarnations: '/regions',
  regions: (incarnation: string): string => `/regions/${incarnation}`,
  region: (incarnation: string, id: string): string => `/regions/${incarnation}/${id}`,
};

export interface ServerLogRecord {
  /** The oldest file that may hold unflushed edits. Earlier ones may be in the archive, or gone. */
  readonly firstFile: number;
  /** The server is dead, no region needs its log, and all of it is in the archive. */
  readonly retired: boolean;
}

export interface NamespaceRecord {
  readonly attributes: Attributes;
}

/** Limits end this long after the master records it, so that each server has heard by then. */
export const LIMITS_NOTICE_MS = 500;

export interface TableRecord {
  readonly schema: TableSchema;
  /** Store files may still hold cells of these, which must go before the name is used again. */
  readonly droppedFamilies: readonly string[];
  /** The latest requests that changed the table, so that a repeat of one is recognised. */
  readonly requestIds: readonly string[];
}

/** A drop that may not be in any log yet. */
export interface DropRecord {
  readonly table: string;
  readonly timeMs: number;
}

export interface PastDropRecord extends DropRecord {
  readonly incarnation: string;
}

/** The part of a dead server's log that may hold a region's unflushed edits. */
export interface SealedLog {
  readonly server: string;
  readonly firstFile: number;
  readonly end: LogPosition;
}

/**
 * Its owner alone writes it while that server lives, and the master otherwise. Every write is conditional on the
 * version last seen, so an owner that has been replaced can change nothing.
 */
export interface RegionRecord {
  /** Base64. */
  readonly start: string;
  readonly stop: string;
  readonly server: string | null;
  /** Rises with each assignment. */
  readonly epoch: number;
  readonly files: readonly string[];
  /** The files hold every edit up to this one. */
  readonly flushedSequence: number;
  /** No stamp in the files, and no horizon that they were folded at, is later. */
  readonly clockMs: number;
  /** Base64; the recent writes that a client may yet retry. */
  readonly receipts: string;
  /** Clients whose last write was at or before this may be missing from `receipts`. */
  readonly forgottenMs?: number;
  /** Oldest first. */
  readonly replay: readonly SealedLog[];
  readonly predecessors: readonly Predecessor[];
}

export function rangeOf({ start, stop }: RegionRecord): KeyRange {
  return { start: Buffer.from(start, 'base64'), stop: Buffer.from(stop, 'base64') };
}
