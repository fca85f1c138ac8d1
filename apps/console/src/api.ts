// The JSON that a server gives the page. Times are on the answering server's clock.

export type Health = 'idle' | 'moving' | 'stalled' | 'paused' | 'unknown';

/** How far back a history reaches. */
export type Span = '5m' | '2h' | '24h';

/** The time from `fromMs` to `atMs`: the worst lag, backlog and health that were seen, and the mean throughput. */
export interface Point {
  readonly fromMs: number;
  readonly atMs: number;
  readonly health: Health;
  readonly lagMs: number;
  readonly backlogBytes: number;
  readonly rowsPerSecond: number;
  readonly bytesPerSecond: number;
}

export interface QueueView {
  readonly name: string;
  readonly kind: 'normal' | 'recovered' | 'unclaimed';
  readonly server: string;
  readonly owner: string;
  readonly lagMs: number;
  readonly backlogBytes: number;
  readonly logs: number;
  readonly rowsShipped: number;
  readonly lastShippedAtMs: number | null;
  readonly error: string | null;
  readonly parked: readonly { readonly table: string; readonly error: string | null }[];
}

export interface CopyView {
  readonly table: string;
  readonly kind: 'copy' | 'resync';
  readonly rowsRead: number;
  /** An estimate, from 0 to 1. */
  readonly share: number;
}

export interface VerifyView {
  readonly outcome: 'running' | 'equal' | 'different' | 'unfinished';
  readonly atMs: number;
  /** Null for every table in the peer's scope. */
  readonly table: string | null;
  readonly share: number;
  readonly goodRows: number;
  readonly badRows: number;
}

export interface PeerView {
  readonly id: string;
  readonly kind: 'cluster' | 'hbase' | 'sink';
  /** A cluster key, or a sink's name. */
  readonly target: string;
  readonly health: Health;
  /** Why it is stalled or unknown. */
  readonly reason: string | null;
  /** Whether its cluster ships nothing until `walship adopt`. The reason then gives the commands. */
  readonly isHeld?: boolean;
  readonly warning: string | null;
  readonly lagMs: number;
  readonly backlogBytes: number;
  /** Null if it could not be measured. */
  readonly heldBytes: number | null;
  /** Null until there are two readings to compare. */
  readonly throughput: Pick<Point, 'rowsPerSecond' | 'bytesPerSecond'> | null;
  readonly queues: readonly QueueView[];
  readonly copies: readonly CopyView[];
  readonly verify: VerifyView | null;
}

export interface InboundView {
  /** Origin first and the sender last: a cluster's peer id if it is a peer too, else its cluster id. */
  readonly path: readonly string[];
  /** Every edit stamped up to here has arrived. Null if the sender has promised nothing. */
  readonly throughMs: number | null;
  /** When a live server last applied edits from it. Null if none has. */
  readonly lastEditAtMs: number | null;
  /** Only a promise makes it `idle`, so a silent path through HBase is `unknown`. */
  readonly health: 'idle' | 'moving' | 'unknown';
  /** HBase never promises anything. */
  readonly passesHBase: boolean;
}

export interface ServerView {
  readonly name: string;
  /** Null if it did not answer. */
  readonly facts: {
    readonly version: string;
    readonly httpUrl: string | null;
    readonly isMaster: boolean;
    readonly memoryBytes: number;
    readonly regions: number;
    readonly storedBytes: number;
  } | null;
  readonly problems: readonly string[];
}

/** `GET api/overview`. */
export interface Overview {
  readonly key: string;
  readonly atMs: number;
  readonly peers: readonly PeerView[];
  readonly inbound: readonly InboundView[];
  readonly servers: readonly ServerView[];
}

/** `GET api/history?span=SPAN`, and with `&peer=ID` for one peer. Points are oldest first. */
export interface PeerHistory {
  readonly id: string;
  readonly points: readonly Point[];
}

export interface TableView {
  readonly name: string;
  readonly enabled: boolean;
  readonly families: readonly { readonly name: string; readonly isReplicated: boolean }[];
  readonly regions: number;
  readonly storedBytes: number;
}

export interface RegionView {
  readonly id: string;
  readonly table: string;
  readonly server: string;
  /** As the shell prints them, and cut short if long. */
  readonly start: string;
  readonly stop: string;
  readonly files: number;
  readonly fileBytes: number;
  readonly memstoreBytes: number;
}

/** `GET api/storage`. Regions are those that a server answered for, by table and key. */
export interface Storage {
  readonly tables: readonly TableView[];
  readonly regions: readonly RegionView[];
}

/** The body of any answer that is not a success. */
export interface Failure {
  readonly error: string;
}
