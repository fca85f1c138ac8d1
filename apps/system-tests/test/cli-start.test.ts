import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import type { Database } from '@walship/client';
import { freePort } from '@walship/testkit';
import { expect, test } from 'vitest';
import { testbed } from '../src/for-test.js';
import type { WalshipProcess } from '../src/walship-process.js';

/** Longer than a test may take, so a restart that waited a session out would fail it. */
const settings = { 'zookeeper.session.timeout': 120_000 };

async function setUp(servers = 1) {
  const bed = testbed();
  const cluster = await bed.cluster(`127.0.0.1:${await freePort()}:/hbase`, { servers: 0, settings });
  const supervisor = await cluster.start(servers);
  const db = await cluster.connect();
  await db.admin.createTable('t', { f: {} }, { splits: ['m'] });
  await db.table('t').put('row', { 'f:a': 'value' });
  return { cluster, supervisor, db };
}

const readRow = async (db: Database) => (await db.table('t').get('row'))?.text('f:a');

/** The supervisor's own log lines with this message. */
function logged({ stderr }: WalshipProcess, message: string) {
  const lines = stderr
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return lines.filter(({ name, msg }) => name === 'start' && msg === message);
}

const pidOf = (supervisor: WalshipProcess, child: string) =>
  logged(supervisor, 'started').findLast((line) => line.child === child)?.childPid;

test('a child that is killed or stopped is started again', async () => {
  const { supervisor, db } = await setUp(2);
  for (const [child, signal] of [
    ['server 1', 'SIGKILL'],
    ['coordinator', 'SIGKILL'],
    ['server 2', 'SIGTERM'],
  ]) {
    await expect.poll(() => pidOf(supervisor, child)).toBeDefined();
    const pid = pidOf(supervisor, child);
    process.kill(pid, signal);
    await expect.poll(() => pidOf(supervisor, child)).not.toBe(pid);
    expect(await readRow(db)).toBe('value');
  }
  await expect.poll(async () => (await db.admin.status()).servers).toHaveLength(2);
  expect(supervisor.stdout).toMatch(/^ready cluster \S+ http:\S+ http:\S+\n$/);
});

test('a child that cannot start is tried until it can, and the log says why', async () => {
  const { cluster, supervisor, db } = await setUp();
  const identity = join(cluster.dataDir, 'cluster.json');
  renameSync(identity, `${identity}.away`);
  process.kill((await db.admin.status()).servers[0].pid, 'SIGKILL');
  await expect.poll(() => logged(supervisor, 'restarting').at(-1)?.cause).toMatch(/no cluster.json/);
  renameSync(`${identity}.away`, identity);
  expect(await readRow(db)).toBe('value');
});

test('no child outlives a killed supervisor, and the next start has the data', async () => {
  const { cluster, supervisor, db } = await setUp();
  // The children share its output, which closes when the last of them has ended.
  await supervisor.kill();
  await cluster.start();
  expect(await readRow(db)).toBe('value');
});

test.runIf(process.platform === 'linux')(
  'a server that dies just after its successor has started, and is never reaped, is not waited for',
  async () => {
    const bed = testbed();
    const coordinator = await bed.coordinator();
    const cluster = await bed.cluster(coordinator.key('/hbase'), { servers: 0, settings });
    const args = ['--cluster', cluster.key, '--data', cluster.dataDir, '--set', 'zookeeper.session.timeout=120000'];
    const parent = bed.launch(['server', ...args], { prefix: ['sh', '-c', '"$@" & exec sleep 120', 'sh'] });
    await parent.ready();
    const db = await cluster.connect();
    await db.admin.createTable('t', { f: {} });
    await db.table('t').put('row', { 'f:a': 'value' });
    const [{ pid }] = (await db.admin.status()).servers;

    await cluster.addServer();
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => db.cluster.servers()).toHaveLength(1);
    expect(await readRow(db)).toBe('value');
  },
);

test('a start hosts the coordinator if what held its port goes away', async () => {
  const port = await freePort();
  const leaving = createServer((socket) => {
    socket.destroy();
    leaving.close();
  }).listen(port, '127.0.0.1');
  const cluster = await testbed().cluster(`127.0.0.1:${port}:/hbase`, { servers: 0 });
  await cluster.start();
  expect((await cluster.connect()).cluster.servers()).toHaveLength(1);
});

test.each([
  ['SIGTERM', (supervisor: WalshipProcess) => supervisor.signal('SIGTERM')],
  ['SIGTERM to all its processes', (supervisor: WalshipProcess) => supervisor.signalGroup('SIGTERM')],
  [
    'Ctrl-C under npm',
    (supervisor: WalshipProcess) => {
      supervisor.signalGroup('SIGINT');
      supervisor.signal('SIGINT');
    },
  ],
])('%s stops the servers cleanly, then the coordinator', async (_, interrupt) => {
  const { cluster, supervisor, db } = await setUp(2);
  interrupt(supervisor);
  expect((await supervisor.exited).code).toBe(0);
  expect([...logged(supervisor, 'restarting'), ...logged(supervisor, 'did not stop cleanly')]).toEqual([]);

  // The coordinator alone shows what it had heard before it stopped.
  const coordinator = testbed().launch(['coordinator', '--data', cluster.dataDir, '--port', cluster.key.split(':')[1]]);
  await coordinator.ready();
  expect((await cluster.connect()).cluster.servers()).toEqual([]);
  await cluster.start();
  expect(await readRow(db)).toBe('value');
});

test('two clusters launched at the same moment share one coordinator, and do so again', async () => {
  const bed = testbed();
  const port = await freePort();
  const clusters = await Promise.all(
    ['/a', '/b'].map((parent) => bed.cluster(`127.0.0.1:${port}:${parent}`, { servers: 0 })),
  );
  for (const table of ['first', 'second']) {
    const supervisors = await Promise.all(clusters.map((cluster) => cluster.start()));
    for (const cluster of clusters) await (await cluster.connect()).admin.createTable(table, { f: {} });
    expect(clusters.filter(({ dataDir }) => existsSync(join(dataDir, 'coordinator')))).toHaveLength(1);
    const outcomes = await Promise.all(supervisors.map((supervisor) => supervisor.stop()));
    expect(outcomes.map(({ code }) => code)).toEqual([0, 0]);
  }
});

test('the configuration reaches the servers', async () => {
  const bed = testbed();
  const [port, httpPort] = [await freePort(), await freePort()];
  const settings = { 'hbase.zookeeper.property.clientPort': port, 'hbase.regionserver.info.port': httpPort };
  writeFileSync(bed.path('walship.config.js'), `export default ${JSON.stringify({ settings })};`);
  const supervisor = bed.launch(['start', '--config', 'walship.config.js', '--set', 'hbase.rootdir=here']);
  expect(await supervisor.ready()).toBe(`ready cluster 127.0.0.1:${port}:/hbase http://127.0.0.1:${httpPort}`);
  expect(existsSync(bed.path('here', 'WALs'))).toBe(true);
  expect((await bed.run(['status', '--config', 'walship.config.js'])).stdout).toContain(`:${httpPort}`);
});
