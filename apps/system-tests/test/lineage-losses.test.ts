/** What `walship recover` means for the links of the cluster that it is run on, and for those that lead to it. */
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseClusterKey, Session } from '@walship/coord';
import { expect, test } from 'vitest';
import { startCluster } from 'walship';
import { testbed } from '../src/for-test.js';
import { settle, startSite } from './convergence-sites.js';
import { backUp, deleteForGood, keptSite, restart, restore } from './lineage-sites.js';
import type { Site } from './replication-sites.js';

/** Crashes a cluster, takes a part of its folder away, and starts it again after a recovery. */
async function recoverWithout(site: Site, part: 'coordinator' | 'WALs') {
  const { dataDir, servers } = site.cluster;
  await servers[0].crash();
  await site.cluster.close();
  const folder = join(dataDir, part);
  for (const path of part === 'WALs' ? (await readdir(folder)).map((name) => join(folder, name)) : [folder]) {
    await rm(path, { recursive: true });
  }
  const flags = part === 'WALs' ? ['--accept-loss'] : [];
  expect(await testbed().run(['recover', '--data', dataDir, '--cluster', site.key, ...flags])).toMatchObject({
    code: 0,
  });
  return restart(site);
}

test('a peer that a recovery brings back loses what is gone here, and keeps its own', async () => {
  const [first, oldPeer] = await Promise.all([keptSite(), keptSite()]);
  await first.shipTo(oldPeer);
  await Promise.all([first.put('kept'), first.put('gone'), oldPeer.put('own')]);
  await settle(first);
  const [peer, backup] = await backUp(oldPeer);
  await deleteForGood(first, 'gone');
  await first.admin.disablePeer('1');
  const [a, b] = await Promise.all([recoverWithout(first, 'coordinator'), restore(peer, backup)]);
  await a.admin.enablePeer('1');
  await settle(a);
  expect(await b.rows()).toEqual(['kept', 'own']);
});

test('after a loss is accepted a source ships without adopting, and its refill spares what only the peer has', async () => {
  const [first, b] = await Promise.all([keptSite(), startSite()]);
  await first.shipTo(b);
  await first.put('flushed');
  await first.admin.flush('t');
  await first.put('lost');
  await settle(first);
  await first.admin.disablePeer('1');
  await first.put('never shipped');

  const a = await recoverWithout(first, 'WALs');
  expect((await a.status()).warning).toMatch(/may hold edits that this cluster has lost/);
  await a.admin.enablePeer('1');
  await a.put('new');
  await settle(a);
  await expect.poll(async () => (await a.status()).warning).toMatch(/as in row lost of table t/);
  expect([await a.rows(), await b.rows()]).toEqual([
    ['flushed', 'new'],
    ['flushed', 'lost', 'new'],
  ]);
  await b.shipTo(a, 'back');
  await settle(b);
  await expect.poll(() => a.status()).toMatchObject({ warning: null, error: null });
  expect(await a.rows()).toEqual(['flushed', 'lost', 'new']);
});

test('a peer that has accepted a loss is refilled', async () => {
  const [a, first] = await Promise.all([startSite(), keptSite()]);
  await a.shipTo(first);
  await a.put('x');
  await settle(a);
  const b = await recoverWithout(first, 'WALs');
  await settle(a);
  expect(await b.rows()).toEqual(['x']);
});

test('so is one whose link has been idle since before there were marks', async () => {
  const [old, first] = await Promise.all([keptSite(), keptSite()]);
  await old.shipTo(first);
  await old.put('x');
  await settle(old);
  await old.cluster.close();
  {
    await using stopped = await startCluster({ dataDir: old.cluster.dataDir, servers: 0 });
    await using session = await Session.open(parseClusterKey(stopped.key));
    await session.deleteTree('/replication/acknowledged');
  }
  const a = await restart(old);
  await settle(a);
  const b = await recoverWithout(first, 'WALs');
  await settle(a);
  expect(await b.rows()).toEqual(['x']);
});
