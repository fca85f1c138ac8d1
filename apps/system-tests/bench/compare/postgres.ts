import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import {
  arrival,
  BATCH_ROWS,
  BATCHES_IN_FLIGHT,
  CALLS_IN_FLIGHT,
  COLUMN,
  inFlight,
  lags,
  mark,
  type Pair,
  type ProbedTable,
  type Put,
  PutRing,
  type Workload,
} from '@walship/load-generator';
import { type Postgres, startPostgres } from '@walship/testkit';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import type { Contender, Running } from './contender.js';

const SETTINGS = {
  wal_level: 'logical',
  shared_buffers: '2GB',
  max_wal_size: '16GB',
  checkpoint_timeout: '1h',
  autovacuum: 'off',
  // Otherwise a subscription that is enabled waits for up to 5 s before it starts.
  wal_retrieve_retry_interval: '10ms',
};
const COPY_HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const COPY_TRAILER = Buffer.from([0xff, 0xff]);

function contender(name: string, workloads: readonly Workload[], subscriberSyncs: 'off' | 'local'): Contender {
  return { name, product: 'PostgreSQL', workloads, start: () => start(subscriberSyncs) };
}

/** The default subscriber is the faster, and shows a row before it has synced it. Lag is of one that syncs first. */
export const postgresContenders: Contender[] = [
  contender('PostgreSQL', ['load', 'drain', 'puts'], 'off'),
  contender('PostgreSQL, syncing subscriber', ['lag'], 'local'),
];

async function start(subscriberSyncs: string): Promise<Running> {
  const servers = await Promise.all([startPostgres(SETTINGS), startPostgres(SETTINGS)]);
  const [source, peer] = servers.map(
    ({ url }) => new pg.Pool({ connectionString: url, max: 16, idleTimeoutMillis: 0 }),
  );
  await source.query('CREATE PUBLICATION p FOR ALL TABLES');
  await peer.query(
    `CREATE SUBSCRIPTION s CONNECTION ${pg.escapeLiteral(servers[0].url)} PUBLICATION p
     WITH (binary = true, synchronous_commit = ${subscriberSyncs})`,
  );
  const unmeasured = () => Promise.reject(new Error('Reads are not compared with PostgreSQL.'));
  const pair: Pair = {
    async create(table) {
      for (const side of [source, peer]) await side.query(`CREATE TABLE ${table} (k text PRIMARY KEY, v bytea)`);
      await peer.query('ALTER SUBSCRIPTION s REFRESH PUBLICATION WITH (copy_data = false)');
      // So that no earlier run's log is decoded again, or its pages written, in the timed span.
      for (const side of [source, peer]) await side.query('CHECKPOINT');
      await pair.delivered(table);
    },
    async drop(table) {
      await source.query(`DROP TABLE ${table}`);
      await peer.query('ALTER SUBSCRIPTION s REFRESH PUBLICATION');
      await peer.query(`DROP TABLE ${table}`);
    },
    batches: (table, rows) => copyBatches(source, table, rows),
    singlePuts: (table, rows) => pgbench(servers[0], table, rows),
    delivered: async (table) => arrival(probed(peer, table), await mark(probed(source, table))),
    pause: () => peer.query('ALTER SUBSCRIPTION s DISABLE'),
    resume: () => peer.query('ALTER SUBSCRIPTION s ENABLE'),
    gets: unmeasured,
    scan: unmeasured,
    lags: (table, durationMs) => lags(probed(source, table), probed(peer, table), durationMs),
    async digest(table, side) {
      const sums = "count(*)::int AS rows, bit_xor(hashtext(k || encode(v, 'hex'))) AS checksum";
      return (await { source, peer }[side].query(`SELECT ${sums} FROM ${table}`)).rows[0];
    },
  };
  return {
    pair,
    async [Symbol.asyncDispose]() {
      // Closing a server ends what connections the pools have not yet closed.
      await Promise.all([source, peer].map((pool) => pool.on('error', () => {}).end()));
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}

function probed(pool: pg.Pool, table: string): ProbedTable {
  const put = { name: `put ${table}`, text: `INSERT INTO ${table} VALUES ($1, $2)` };
  const get = { name: `get ${table}`, text: `SELECT v FROM ${table} WHERE k = $1` };
  return {
    put: (row, columns) => pool.query({ ...put, values: [`${row}`, columns[COLUMN]] }),
    get: async (row) => (await pool.query({ ...get, values: [`${row}`] })).rows[0],
  };
}

function copyBatches(pool: pg.Pool, table: string, rows: number): Promise<void> {
  return inFlight(BATCHES_IN_FLIGHT, rows / BATCH_ROWS, () => {
    const ring = new PutRing(BATCH_ROWS);
    return async (batch) => {
      const client = await pool.connect();
      const bytes = [COPY_HEADER, copyTuples(ring.all(batch * BATCH_ROWS)), COPY_TRAILER];
      await pipeline(Readable.from(bytes), client.query(copyFrom(`COPY ${table} FROM STDIN (FORMAT binary)`)));
      client.release();
    };
  });
}

function copyTuples(puts: readonly Put[]): Buffer {
  const bytes = Buffer.allocUnsafe(puts.length * (10 + puts[0].row.length + puts[0].put[COLUMN].length));
  let at = 0;
  for (const { row, put } of puts) {
    at = bytes.writeInt16BE(2, at);
    for (const field of [row, put[COLUMN]]) {
      at = bytes.writeInt32BE(field.length, at);
      bytes.set(field, at);
      at += field.length;
    }
  }
  return bytes;
}

/** PostgreSQL's own load generator, in C. The value is fixed, which spares it a little work. */
async function pgbench({ bin, url }: Postgres, table: string, rows: number): Promise<void> {
  const value = new PutRing(1).one(0).put[COLUMN].toString('hex');
  const size = ['-j', '2', '-c', `${CALLS_IN_FLIGHT}`, '-t', `${Math.ceil(rows / CALLS_IN_FLIGHT)}`];
  const run = promisify(execFile)(join(bin, 'pgbench'), ['-n', '-M', 'prepared', ...size, '-f', '-', url]);
  run.child.stdin?.end(`\\set k random(${2n ** 60n}, ${2n ** 63n - 1n})
    INSERT INTO ${table} VALUES (to_hex(:k::bigint), '\\x${value}');`);
  await run;
}
