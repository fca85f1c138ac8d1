import { isWalshipError, WalshipError } from '@walship/base';
import { canonicalTableName } from '@walship/cells';
import { Admin } from './admin.js';
import { Cluster } from './cluster.js';
import { CALL_KEYS, type CallOptions, checkOptions } from './options.js';
import { type ConnectOptions, Router } from './routing/router.js';
import { Nonces } from './table/nonces.js';
import { Table } from './table/table.js';

export const DEFAULT_CLUSTER_KEY = '127.0.0.1:2181:/hbase';

/** Connects to the cluster at `key`, by default `WALSHIP_CLUSTER` or else `127.0.0.1:2181:/hbase`. */
export async function connect(
  key: string = process.env.WALSHIP_CLUSTER || DEFAULT_CLUSTER_KEY,
  options: ConnectOptions = {},
): Promise<Database> {
  checkOptions(options, ['credential', 'silenceMs', ...CALL_KEYS], 'connect');
  const credential = options.credential ?? (process.env.WALSHIP_CREDENTIAL || undefined);
  try {
    return new Database(await Router.open(key, { ...options, credential }));
  } catch (error) {
    if (credential || !isWalshipError(error, 'UNAUTHENTICATED')) throw error;
    throw new WalshipError(error.code, `${error.message} Set WALSHIP_CREDENTIAL to its file.`, { cause: error });
  }
}

/** One connection to a cluster. Share it: the more calls go through it at once, the fewer requests they take. */
export class Database {
  readonly admin: Admin;
  /** The routing layer beneath. */
  readonly cluster: Cluster;
  readonly #router: Router;
  readonly #nonces = new Nonces();
  readonly #tables = new Map<string, Table>();

  /** Use `connect`. */
  constructor(router: Router) {
    this.#router = router;
    this.cluster = new Cluster(router);
    this.admin = new Admin(this.cluster);
  }

  /** Asks the cluster nothing, so an unknown table shows on first use. */
  table(name: string): Table {
    const canonical = this.#tables.has(name) ? name : canonicalTableName(name);
    let table = this.#tables.get(canonical);
    if (!table) {
      table = new Table(this.#router, this.#nonces, canonical);
      this.#tables.set(canonical, table);
    }
    return table;
  }

  /**
   * Refuses new reads and writes, waits for the calls in progress, and lets the process end. Those still open at the
   * timeout or the signal fail with `CLOSED`. Safe to repeat.
   */
  async close(options: CallOptions = {}): Promise<void> {
    checkOptions(options, CALL_KEYS, 'close');
    await this.#router.drainAndClose(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
