import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { findPromtool } from '@walship/testkit';
import { expect, test } from 'vitest';
import { startCluster } from '../src/index.js';

async function expectAccepted(args: string[], input?: string) {
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  const { status, stdout, stderr } = spawnSync(await findPromtool(), args, { cwd, input, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

test('the alert rules are valid, and fire when they should', async () => {
  await expectAccepted(['check', 'rules', '--lint-fatal', '../monitoring/alerts.yml']);
  await expectAccepted(['test', 'rules', 'alerts.test.yml']);
}, 120_000);

test('a real scrape passes the lint', async () => {
  await using cluster = await startCluster({ sinks: { none: { write: async () => {} } } });
  const db = await cluster.connect();
  await db.admin.createTable('t', { f: { replicationScope: 1 } });
  await db.admin.addPeer('1', { sink: 'none' });
  await db.table('t').put('a', { 'f:x': '1' });
  await db.admin.waitForReplication('1');
  const scrape = await (await fetch(`${cluster.servers[0].httpUrl}/metrics`)).text();
  expect(scrape).toContain('walship_peer_lag_seconds{peer="1"} 0');
  await expectAccepted(['check', 'metrics'], scrape);
});
