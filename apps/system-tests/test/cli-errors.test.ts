import { once } from 'node:events';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { freePort } from '@walship/testkit';
import { expect, test } from 'vitest';
import { testbed } from '../src/for-test.js';
import type { Testbed } from '../src/testbed.js';
import type { Outcome } from '../src/walship-process.js';

function expectOneLine({ code, stderr }: Outcome, expectedCode: number, message: RegExp) {
  expect(stderr).toMatch(message);
  expect({ code, lines: stderr.split('\n').length - 1 }, stderr).toEqual({ code: expectedCode, lines: 1 });
}

/** A port held by something that is neither walship nor ZooKeeper. */
async function takenPort(bed: Testbed) {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  bed.onClose(() => server.close());
  return server.address().port;
}

function snapshot(folder: string) {
  return readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
}

test.each([
  ['stat', /unknown command 'stat'.*Did you mean/],
  ['start --server 2', /unknown option '--server'/],
  ['start --servers two', /--servers.*whole number/],
  ['coordinator --port 0', /--data/],
  ['bench --only laod', /--only takes some of .* not 'laod'/],
  ['start --cluster localhost', /Bad cluster key "localhost"/],
  ['shell --cluster 127.0.0.1:port:/hbase', /Bad cluster key/],
  ['status --cluster 127.0.0.1:1:hbase', /Bad cluster key/],
  ['server --set hbase.replicaton=false', /no setting 'hbase.replicaton'/],
  ['start --set zookeeper.session.timeout=soon', /zookeeper.session.timeout .* not 'soon'/],
  ['start --config missing.xml', /missing.xml does not exist/],
  // 127.1 is not known as loopback, and would still bind nothing else if the guard failed.
  ['start --set hbase.regionserver.hostname=127.1', /Will not listen on 127.1 without TLS.*walship security init/],
  ['server --set hbase.regionserver.hostname=127.1', /Will not listen on 127.1/],
  ['coordinator --data d --port 0 --host 127.1', /Will not listen on 127.1/],
])('walship %s is a usage error, and creates nothing', async (line, message) => {
  const bed = testbed();
  const env = { WALSHIP_CLUSTER: `127.0.0.1:${await freePort()}:/hbase` };
  expectOneLine(await bed.run(line.split(' '), { env }), 2, message);
  expect(readdirSync(bed.path())).toEqual([]);
});

test('a bad shell command, an unknown table or family, and a bad peer key stop a script', async () => {
  const bed = testbed();
  const cluster = await bed.cluster((await bed.coordinator()).key('/a'));
  await cluster.shell("create 't', 'f'");
  for (const [command, message] of [
    ["scna 't'", /scna/],
    ["scan 'nope'", /nope/],
    ["put 't', 'r', 'nope:a', 'v'", /nope/],
    ["add_peer '1', 'nowhere'", /nowhere/],
  ] as const) {
    // As in HBase, a command's error is part of the shell's output.
    const { code, stdout, stderr } = await cluster.shell(`${command}\ncreate 'after', 'f'`);
    expectOneLine({ code, stdout: '', stderr: `${stdout.trim()}\n${stderr}` }, 1, message);
  }
  expect(await (await cluster.connect()).admin.tableExists('after')).toBe(false);
});

test('a port in use', async () => {
  const bed = testbed();
  const port = await takenPort(bed);
  const inUse = new RegExp(`${port}.* is in use`);
  const start = bed.run(['start', '--cluster', `127.0.0.1:${port}:/a`, '--data', 'd']);
  expectOneLine(await bed.run(['coordinator', '--data', 'd', '--port', `${port}`]), 1, inUse);
  const cluster = await bed.cluster((await bed.coordinator()).key('/a'), { servers: 0 });
  expectOneLine(await cluster.launch('server', { settings: { 'hbase.regionserver.port': port } }).exited, 1, inUse);

  const key = `127.0.0.1:${await freePort()}:/a`;
  const hosting = await bed.cluster(key, { servers: 0, settings: { 'hbase.regionserver.info.port': port } });
  expectOneLine(await hosting.launch('start').exited, 1, inUse);
  expectOneLine(await start, 1, inUse);
  expect(existsSync(bed.path('d'))).toBe(false);
});

test('an unreachable coordinator', async () => {
  const bed = testbed();
  const key = `127.0.0.1:${await freePort()}:/a`;
  for (const command of ['server', 'status', 'shell -n']) {
    const outcome = await bed.run([...command.split(' '), '--cluster', key], { input: 'list\n' });
    expectOneLine(outcome, 1, /Cannot reach the coordinator at 127.0.0.1/);
  }
  expect(readdirSync(bed.path())).toEqual([]);
});

test('a data folder that is not this cluster’s, or not this coordinator’s, is refused untouched', async () => {
  const bed = testbed();
  const [coordinator, other] = await Promise.all([bed.coordinator(), bed.coordinator()]);
  const [a, b] = await Promise.all(['/a', '/b'].map((parent) => bed.cluster(coordinator.key(parent))));
  await a.servers[0].stop();
  const before = snapshot(a.dataDir);
  writeFileSync(bed.path('file'), '');

  const orphaned = a.launch('start', { key: `127.0.0.1:${await freePort()}:/a` }).exited;
  expectOneLine(await a.launch('server', { key: b.key }).exited, 1, /belongs to cluster .* but .*\/b is cluster/);
  expectOneLine(
    await a.launch('start', { key: other.key('/a'), args: ['--servers', '2'] }).exited,
    1,
    /has no cluster at/,
  );
  expectOneLine(await b.launch('server', { dataDir: 'fresh' }).exited, 1, /already exists, and .*fresh is not its/);
  expectOneLine(await b.launch('server', { dataDir: 'file' }).exited, 1, /Cannot use .*file as a data folder/);
  expectOneLine(await bed.run(['status', '--cluster', a.key]), 1, /no live server/);
  expectOneLine(await orphaned, 1, /uses a coordinator that it does not host/);
  expect([snapshot(a.dataDir), existsSync(bed.path('fresh'))]).toEqual([before, false]);
});
