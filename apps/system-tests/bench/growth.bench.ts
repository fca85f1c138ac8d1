// How one server's rates, memory and event-loop delay change as a table grows.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Database, ServerStatus } from '@walship/client';
import { BATCH_ROWS, count, FAMILY, gets, load, SPLITS } from '@walship/load-generator';
import { measure, report } from '@walship/testkit';
import { Testbed } from '../src/testbed.js';
import { MiB } from './fill.js';

const GETS_MAX = 300_000;
const POLL_MS = 20;

const { values } = parseArgs({
  options: { small: { type: 'string', default: '2000000' }, large: { type: 'string', default: '20000000' } },
});
const [small, large] = [Number(values.small), Number(values.large)];
const isWhole = (rows: number): boolean => rows > 0 && Number.isSafeInteger(rows / BATCH_ROWS);
assert(isWhole(small) && isWhole(large), '--small and --large take whole thousands of rows, such as 2000000.');

await using bed = new Testbed();
const delayFile = bed.path('delay.json');
const delayHook = bed.path('delay.cjs');
// Each SIGUSR2 has the server write down its delays since the one before.
writeFileSync(
  delayHook,
  `if (require('worker_threads').isMainThread) {
    const delay = require('perf_hooks').monitorEventLoopDelay({ resolution: 2 });
    delay.enable();
    process.on('SIGUSR2', () => {
      require('fs').writeFileSync(${JSON.stringify(delayFile)}, JSON.stringify([delay.percentile(99), delay.max]));
      delay.reset();
    });
  }`,
);
const env = { NODE_OPTIONS: `--require ${JSON.stringify(delayHook)}` };
const cluster = await bed.cluster((await bed.coordinator()).key('/growth'), { env });
const db: Database = await cluster.connect();

async function status(): Promise<ServerStatus> {
  return (await db.admin.status()).servers[0];
}

async function takeDelaysMs(): Promise<number[]> {
  writeFileSync(delayFile, '');
  cluster.servers[0].signal('SIGUSR2');
  while (readFileSync(delayFile).length === 0) await sleep(POLL_MS);
  return JSON.parse(readFileSync(delayFile, 'utf8')).map((ns: number) => ns / 1e6);
}

/** A compaction under way shows as a file that no region lists. */
async function isCompacting(): Promise<boolean> {
  const listed = (await status()).regions.reduce((sum, { files }) => sum + files, 0);
  return (
    readdirSync(cluster.dataDir, { recursive: true }).filter((name) => `${name}`.endsWith('.store')).length > listed
  );
}

/** Rows a second, until all are in files and no compaction is left to do. */
async function loadSettled(table: string, rows: number): Promise<number> {
  await db.admin.createTable(table, [FAMILY], { splits: SPLITS });
  const startMs = performance.now();
  await load(db.table(table), rows);
  await db.admin.flush(table);
  // Asked twice, since one compaction may be about to follow another.
  while ((await isCompacting()) || (await sleep(POLL_MS).then(isCompacting))) await sleep(POLL_MS);
  return (rows * 1000) / (performance.now() - startMs);
}

async function measureSize(name: string, rows: number): Promise<{ rate: number; peakMiB: number }> {
  const table = db.table(name);
  const size = `${rows.toLocaleString('en-US')} rows`;
  await takeDelaysMs();
  const rate = await loadSettled(name, rows);
  const [p99Ms, worstMs] = await takeDelaysMs();
  report(`${size}: written, flushed and compacted`, rate, 'rows/s');
  report(`${size}: event-loop delay meanwhile, p99`, p99Ms, 'ms');
  report(`${size}: event-loop delay meanwhile, worst`, worstMs, 'ms');
  report(`${size}: peak memory after writing`, (await status()).peakMemoryBytes / MiB, 'MiB');
  const calls = Math.min(rows, GETS_MAX);
  await gets(table, rows, calls);
  await measure(`${size}: random gets, second pass`, 'gets', calls, () => gets(table, rows, calls));
  await measure(`${size}: scan`, 'rows', rows, async () => assert.equal(await count(table), rows));
  const peakMiB = (await status()).peakMemoryBytes / MiB;
  report(`${size}: peak memory after reading`, peakMiB, 'MiB');
  return { rate, peakMiB };
}

await loadSettled('warm', small);
const before = await measureSize('small', small);
const after = await measureSize('large', large);
report('fall in the write rate', 100 * (1 - after.rate / before.rate), '%');
report('rise in peak memory', after.peakMiB - before.peakMiB, 'MiB');
