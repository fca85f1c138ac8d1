import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { freePort } from '@walship/testkit';
import { describe, expect, test } from 'vitest';
import { testbed } from '../src/for-test.js';

describe('the commands that bring their own clusters', () => {
  async function runInOwnTemp(...args: string[]) {
    const bed = testbed();
    mkdirSync(bed.path('tmp'));
    const { code, stdout, stderr } = await bed.run(args, { env: { TMPDIR: bed.path('tmp') } });
    expect({ code, stderr, left: readdirSync(bed.path('tmp')) }, stdout).toEqual({ code: 0, stderr: '', left: [] });
    return stdout;
  }

  test('demo shows replication, and exits without a terminal', async () => {
    const stdout = await runInOwnTemp('demo');
    const scans = stdout
      .split("backup> scan 'orders'")
      .slice(1)
      .map((rest) => rest.split('#')[0].match(/value=.*/g));
    expect(scans).toEqual([['value=teapot'], ['value=teapot', 'value=kettle']]);
    expect(stdout).toContain('The backup has 100,000 rows');
    expect(stdout).toMatch(/console.*\nsource +http:\S+\nbackup +http:/);
  });

  test('bench reports every figure', async () => {
    const figures = JSON.parse(await runInOwnTemp('bench', '--rows', '5000', '--json'));
    const measured = Object.entries({ ...figures, ...figures.lagMs }).filter(([, value]) => value > 0);
    expect(measured.map(([name]) => name)).toEqual([
      ...['startSeconds', 'replicatedRowsPerSecond', 'getsPerSecond', 'scannedRowsPerSecond'],
      ...['unshippedRowsPerSecond', 'drainedRowsPerSecond', 'replicatedPutsPerSecond'],
      ...['peakMb', 'sourcePeakMb', 'peerPeakMb', 'p50', 'p99', 'samples'],
    ]);
  });

  test('Ctrl-C ends the demo and leaves nothing behind', async () => {
    const bed = testbed();
    mkdirSync(bed.path('tmp'));
    const demo = bed.launch(['demo'], { env: { TMPDIR: bed.path('tmp') } });
    await expect.poll(() => demo.stdout).toContain('backup>');
    demo.signalGroup('SIGINT');
    expect([(await demo.exited).code, readdirSync(bed.path('tmp'))]).toEqual([130, []]);
  });
});

test('--version and --help', async () => {
  const bed = testbed();
  const [version, help, serverHelp] = await Promise.all(
    [['--version'], ['--help'], ['server', '--help']].map((args) => bed.run(args)),
  );
  expect(version).toEqual({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/), stderr: '' });
  expect(help).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/demo.*start.*coordinator.*server.*shell.*status.*bench/s),
  });
  expect(serverHelp.stdout).toMatch(/zookeeper.session.timeout=10000\n.*replication.source.ratio=0.5\n/s);
});

test('start runs a REST gateway if it has a port, and stops it cleanly', async () => {
  const start = testbed().launch([
    'start',
    '--cluster',
    `127.0.0.1:${await freePort()}:/a`,
    '--set',
    'hbase.rest.port=0',
  ]);
  const url = (await start.ready()).split(' ').at(-1);
  expect(await (await fetch(`${url}/namespaces`)).json()).toEqual({ Namespace: ['default', 'hbase'] });
  expect(await start.stop()).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/did not stop|restarting/) });
});

test('status shows servers, peers, lag and why a link is stuck', async () => {
  const bed = testbed();
  const coordinator = await bed.coordinator();
  const cluster = await bed.cluster(coordinator.key('/a'));
  const [{ name, httpUrl }] = cluster.servers;
  writeFileSync(
    bed.path('script.rb'),
    `create 't', {NAME => 'f', REPLICATION_SCOPE => 1}\nadd_peer '1', '${coordinator.key('/b')}'\nput 't', 'r', 'f:a', 'v'\n`,
  );
  const env = { WALSHIP_CLUSTER: cluster.key };
  expect((await bed.run(['shell', 'script.rb'], { env })).code).toBe(0);

  await expect
    .poll(async () => JSON.parse((await bed.run(['status', '--json'], { env })).stdout))
    .toMatchObject({
      servers: [{ name, httpUrl, regions: [{ table: 't', start: '', stop: '' }] }],
      peers: [
        {
          id: '1',
          state: 'ENABLED',
          lagMs: expect.toSatisfy((ms) => ms > 0),
          backlogBytes: expect.toSatisfy((bytes) => bytes > 0),
          error: expect.any(String),
        },
      ],
    });
  const { stdout } = await bed.run(['status'], { env });
  expect(stdout).toMatch(
    new RegExp(`${name} +master +1 .* ${httpUrl}\n.*\n1 +${coordinator.key('/b')} +stalled .*\nPeer 1: `, 's'),
  );

  const health = async () => (await fetch(`${httpUrl}/healthz`)).status;
  expect(await health()).toBe(200);
  await coordinator.kill();
  await expect.poll(health).toBe(503);
  expect((await cluster.servers[0].stop()).code).toBe(0);
});
