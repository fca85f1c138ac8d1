// One HBase drains the same backlog into walship and into another HBase, in turn. It needs Java and Maven.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { FAMILY, SPLITS } from '@walship/load-generator';
import { HBaseDriver, measure, startHBase } from '@walship/testkit';
import { Testbed } from '../src/testbed.js';
import { HBASE_CLIENT_JVM, HBASE_TUNED } from './compare/hbase.js';

const POLL_MS = 5;
const BATCH_ROWS = 1000;
const LAST_ROW = 'last';

const { values } = parseArgs({
  options: {
    rows: { type: 'string', default: '200000' },
    rounds: { type: 'string', default: '1' },
    heap: { type: 'string' },
  },
});
const [rows, rounds] = [Number(values.rows), Number(values.rounds)];
assert(rows > 0 && rows % BATCH_ROWS === 0, `--rows takes a multiple of ${BATCH_ROWS}.`);
const tuned = values.heap ? { ...HBASE_TUNED, jvm: [`-Xmx${values.heap}`, '-XX:+UseParallelGC'] } : HBASE_TUNED;

await using bed = new Testbed();
await using driver = await HBaseDriver.start(HBASE_CLIENT_JVM);
const [source, other] = await Promise.all([0, 1].map(() => startHBase(driver, tuned)));
for (const hbase of [source, other]) bed.onClose(() => hbase.close());
const cluster = await bed.cluster((await bed.coordinator()).key('/hbase'));
const db = await cluster.connect();

interface Target {
  readonly name: string;
  readonly key: string;
  hasLastRow(table: string): Promise<boolean>;
  count(table: string): Promise<number>;
}

const walship: Target = {
  name: 'walship',
  key: cluster.key,
  hasLastRow: async (table) => Boolean(await db.table(table).get(LAST_ROW)),
  count: (table) => db.table(table).count(),
};
const hbase: Target = {
  name: 'HBase',
  key: other.key,
  hasLastRow: (table) => driver.call('Sources.hasRow', other.key, table, LAST_ROW),
  count: (table) => driver.call('Load.count', other.key, table),
};
const onSource = (method: string, ...args: unknown[]): Promise<unknown> => driver.call(method, source.key, ...args);

async function buildBacklog(table: string): Promise<void> {
  const families = { [FAMILY]: { REPLICATION_SCOPE: '1' } };
  for (const { key } of [source, other]) await driver.call('Admins.createTable', key, table, families, SPLITS);
  await db.admin.createTable(table, { [FAMILY]: {} }, { splits: SPLITS });
  // New peers on a new log: an old one may not have stored its offset, and would ship the last round again.
  await onSource('Sources.rollLogs');
  for (const { name, key } of [walship, hbase]) {
    await onSource('Admins.addPeer', name, key, [table]);
    await onSource('Admins.disablePeer', name);
  }
  await onSource('Load.batches', table, rows);
  const cells = [{ type: 'put', family: FAMILY, qualifier: '', timestamp: 1, value: '' }];
  await onSource('Reads.write', table, [{ row: LAST_ROW, cells }]);
  // So that the source's own flush does not fall into either turn.
  await onSource('Admins.flush', table);
}

async function drain(target: Target, table: string): Promise<void> {
  await onSource('Admins.enablePeer', target.name);
  while (!(await target.hasLastRow(table))) await sleep(POLL_MS);
}

// Round 0 warms the compilers. The order alternates, and the HBase that is not needed is frozen, since it polls.
for (let round = 0; round <= rounds; round++) {
  const table = `round${round}`;
  await buildBacklog(table);
  for (const target of round % 2 === 0 ? [hbase, walship] : [walship, hbase]) {
    if (target === walship) process.kill(other.pid() as number, 'SIGSTOP');
    const work = (): Promise<void> => drain(target, table);
    await (round === 0 ? work() : measure(`HBase drains into ${target.name}, round ${round}`, 'rows', rows, work));
    process.kill(other.pid() as number, 'SIGCONT');
    // The last row can overtake others of its own batch.
    for (let tries = 0; (await target.count(table)) !== rows + 1; tries++)
      assert(tries < 3, `${target.name} lacks rows.`);
    await onSource('Admins.removePeer', target.name);
  }
  for (const { key } of [source, other]) await driver.call('Admins.dropTable', key, table);
  await db.admin.disableTable(table);
  await db.admin.dropTable(table);
}
