/** A source that went back, or a copy of one, does not continue a history that its peer knows differently. */
import { expect, test } from 'vitest';
import { settle, startSite } from './convergence-sites.js';
import { adopt, backUp, keptSite, restart, restartAdopted, restore, snapshotOf } from './lineage-sites.js';
import type { Site } from './replication-sites.js';

const warningOf = async (site: Site) => (await site.status()).warning;

test('a restored source is held, ships once adopted, and names the peer until its lost edits are fetched', async () => {
  const [first, oldPeer] = await Promise.all([keptSite(), keptSite()]);
  await first.shipTo(oldPeer);
  await first.put('early');
  const [original, backup] = await backUp(first);
  await original.put('lost');
  await settle(original);
  await original.cluster.close();
  const [peer, peerBackup] = await backUp(oldPeer);

  const held = await restore(original, backup);
  await held.put('new');
  const message = expect.stringMatching(/has seen later history.*walship adopt/);
  await expect(held.admin.waitForReplication('1')).rejects.toMatchObject({ code: 'HELD', message });
  expect(await peer.rows()).toEqual(['early', 'lost']);

  const adopted = await restartAdopted(held);
  await settle(adopted);
  const notice = `holds edits that this cluster has lost, as in row lost of table t.*add_peer 'back', CLUSTER_KEY => '${adopted.key}'`;
  await expect.poll(() => warningOf(adopted)).toMatch(new RegExp(notice));

  // Neither a restart nor a refill makes it forget them, or destroy them.
  const a = await restart(adopted);
  const b = await restore(peer, peerBackup);
  await settle(a);
  await expect.poll(() => warningOf(a)).toMatch(new RegExp(notice));
  expect(await b.rows()).toEqual(['early', 'lost', 'new']);

  await b.admin.addPeer('back', { clusterKey: a.key });
  await b.admin.enableTableReplication('t');
  await b.admin.waitForReplication('back');
  expect(await a.rows()).toEqual(['early', 'lost', 'new']);
  await expect.poll(() => a.status()).toMatchObject({ warning: null, error: null, lagMs: 0 });
});

test('a lost table and a lost delete are named too, and giving them up ends the notice', async () => {
  const [first, b] = await Promise.all([keptSite(), startSite()]);
  await first.shipTo(b);
  await first.put('deleted');
  const [original, backup] = await backUp(first);
  await original.admin.createTable('new', ['f']);
  await original.admin.enableTableReplication('new');
  await original.put('x', 'new');
  await original.db.table('t').delete('deleted');
  await settle(original);

  const a = await restartAdopted(await restore(original, backup));
  await expect.poll(() => warningOf(a)).toMatch(/row x of table new/);
  await a.admin.createTable('new', { f: { replicationScope: 1 } });
  await a.admin.verifyReplication('1', { table: 'new', repair: true, mirror: true });
  await expect.poll(() => warningOf(a)).toMatch(/row deleted of table t/);
  await a.admin.verifyReplication('1', { repair: true, mirror: true });
  await expect.poll(() => warningOf(a)).toBeNull();
});

/** A snapshot of an idle cluster has all its history. Adopting it stands in for its having the same key elsewhere. */
async function twinOf(original: Site) {
  const dataDir = await snapshotOf(original);
  await adopt(dataDir);
  return () => startSite({ dataDir, tables: [] });
}

test('a copy that turns up beside its live original is held, and the original ships on', async () => {
  const [original, b] = await Promise.all([keptSite(), startSite({ servers: 2 })]);
  await original.shipTo(b);
  await settle(original);
  const copy = await (await twinOf(original))();
  await expect.poll(async () => (await copy.status()).error).toMatch(/another live instance.*walship adopt/);
  await Promise.all([copy.put('ghost'), original.put('real')]);
  await settle(original);
  expect(await b.rows()).toEqual(['real']);
  expect(await original.status()).toMatchObject({ error: null, warning: null });
});

test('a copy that slips in while the original is out of touch is the one that is held afterwards', async () => {
  const [original, b] = await Promise.all([keptSite(), startSite()]);
  await original.shipTo(b);
  await settle(original);
  const startCopy = await twinOf(original);
  await original.admin.disablePeer('1');
  const copy = await startCopy();
  await copy.put('ghost');
  await settle(copy);

  await original.admin.enablePeer('1');
  await original.put('real');
  await settle(original);
  await expect.poll(async () => (await copy.status()).isHeld).toBe(true);
  await expect.poll(() => warningOf(original)).toMatch(/row ghost of table t/);
  expect(await b.rows()).toEqual(['ghost', 'real']);
});
