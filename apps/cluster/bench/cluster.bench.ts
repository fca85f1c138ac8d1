import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { connect } from '@walship/client';
import { PutRing } from '@walship/load-generator';
import { freePort, measure, report, scratchFolder } from '@walship/testkit';
import { startCluster } from '../src/index.js';

const CLI = fileURLToPath(new URL('../bin/walship.js', import.meta.url));
const RUNS = 7;

/** `work` resolves to the cleanup, which is not timed. */
async function reportMedian(name: string, work: () => Promise<(() => unknown) | undefined>) {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const startMs = performance.now();
    const cleanup = await work();
    times.push(performance.now() - startMs);
    await cleanup?.();
  }
  report(`${name}, median`, times.sort((a, b) => a - b)[RUNS >> 1], 'ms');
}

async function launchCluster() {
  const folder = scratchFolder();
  const key = `127.0.0.1:${await freePort()}:/hbase`;
  const args = [CLI, 'start', '--cluster', key, '--data', folder.path, '--set', 'walship.log.level=error'];
  const supervisor = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  await once(supervisor.stdout, 'data');
  const stop = async () => {
    supervisor.kill();
    await once(supervisor, 'exit');
    folder[Symbol.dispose]();
  };
  return { key, stop };
}

await reportMedian('walship start, launch to ready', async () => (await launchCluster()).stop);
await reportMedian('startCluster()', async () => {
  const cluster = await startCluster();
  return () => cluster.close();
});

const { key, stop } = await launchCluster();
await reportMedian('walship shell, one command', async () => {
  const shell = promisify(execFile)(process.execPath, [CLI, 'shell', '--cluster', key, '-n']);
  shell.child.stdin?.end('list\n');
  await shell;
  return undefined;
});
const db = await connect(key);
await db.admin.createTable('t', { f: {} });
const serverPid = async () => (await db.admin.status()).servers[0].pid;
let pid = await serverPid();
await reportMedian('kill -9 of a supervised server to the next write', async () => {
  process.kill(pid, 'SIGKILL');
  await db.table('t').put('row', { 'f:a': 'value' });
  return async () => {
    pid = await serverPid();
  };
});
await db.close();
await stop();

const ring = new PutRing(1000);
await measure('the load generator alone', 'rows', 5_000_000, () => {
  for (let first = 0; first < 5_000_000; first += 1000) ring.all(first);
});
