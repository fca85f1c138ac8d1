// What two clusters that replicate to each other use while nobody calls them.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { report } from '@walship/testkit';
import { Testbed } from '../src/testbed.js';

/** Long enough for the rounds of watermarks to slow down, and for V8 to shrink its heap. */
const SETTLE_MS = 40_000;

const { values } = parseArgs({
  // The longest common period of background work is a minute.
  options: { seconds: { type: 'string', default: '60' }, tables: { type: 'string', default: '100' } },
});
const seconds = Number(values.seconds);

await using bed = new Testbed();
async function site() {
  const coordinator = await bed.coordinator();
  const cluster = await bed.cluster(coordinator.key('/hbase'));
  return { key: cluster.key, db: await cluster.connect(), pids: [cluster.servers[0].pid, coordinator.process.pid] };
}
const [a, b] = await Promise.all([site(), site()]);
await a.db.admin.addPeer('b', { clusterKey: b.key });
await b.db.admin.addPeer('a', { clusterKey: a.key });
for (let index = 0; index < Number(values.tables); index++) {
  for (const { db } of [a, b]) await db.admin.createTable(`t${index}`, { f: { replicationScope: 1 } });
  await a.db.table(`t${index}`).put('row', { 'f:a': 'value' });
}
await a.db.admin.waitForReplication('b');
await sleep(SETTLE_MS);

/** Over all threads of these processes, from Linux's scheduler. */
function usage(pids: readonly number[]): { cpuNs: number; wakeUps: number } {
  const total = { cpuNs: 0, wakeUps: 0 };
  for (const pid of pids) {
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      const [cpuNs, , wakeUps] = readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ').map(Number);
      total.cpuNs += cpuNs;
      total.wakeUps += wakeUps;
    }
  }
  return total;
}

const before = usage(a.pids);
await sleep(seconds * 1000);
const after = usage(a.pids);
report("an idle cluster's server and coordinator", (after.cpuNs - before.cpuNs) / seconds / 1e7, '% of a core');
report('  their wake-ups', (after.wakeUps - before.wakeUps) / seconds, 'a second');
