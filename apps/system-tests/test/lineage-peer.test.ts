/** A peer cluster that went back is refilled by itself. */
import { parseClusterKey, Session } from '@walship/coord';
import { expect, test } from 'vitest';
import { idOf, settle, startSite } from './convergence-sites.js';
import { backUp, deleteForGood, keptSite, restart, restartAdopted, restore, snapshotOf } from './lineage-sites.js';

test('an idle link refills it, removes what is gone here, and leaves what others wrote', async () => {
  const [upstream, other, a, first] = await Promise.all([startSite(), startSite(), startSite(), keptSite()]);
  await Promise.all([upstream.shipTo(a), other.shipTo(first), a.shipTo(first)]);
  await Promise.all([upstream.put('forwarded'), other.put('others'), first.put('own'), a.put('kept'), a.put('gone')]);
  await a.put('shared');
  await first.db.table('t').put('shared', { 'g:own': 'x' });
  await settle(upstream, other, a);
  const [b, backup] = await backUp(first);
  await a.put('later');
  await deleteForGood(a, 'forwarded', 'gone');
  await a.db.table('t').delete('shared', ['f:q']);
  await deleteForGood(a);

  const restored = await restore(b, backup);
  await expect.poll(() => restored.rows()).toEqual(['kept', 'later', 'others', 'own', 'shared']);
  await a.admin.waitForReplication('1');
  expect((await restored.db.table('t').get('shared'))?.cells).toMatchObject([{ family: 'g' }]);
  expect(await a.status()).toMatchObject({ lagMs: 0, error: null, warning: null });
});

test('it still knows which way edits came, long after their links were removed', async () => {
  const [upstream, both, a, first] = await Promise.all([startSite(), startSite(), startSite(), keptSite()]);
  await Promise.all([upstream.shipTo(a), both.shipTo(first), a.shipTo(first)]);
  await Promise.all([upstream.put('forwarded'), both.put('direct')]);
  await settle(upstream, both, a);
  await Promise.all([upstream.admin.removePeer('1'), both.admin.removePeer('1')]);
  await both.admin.addPeer('2', { clusterKey: a.key, copyData: false });
  await both.put('relayed');
  await settle(both, a);
  for (const { key } of [a, first]) {
    await using session = await Session.open(parseClusterKey(key));
    const removed = idOf(key === a.key ? upstream : both);
    // Ages the removed link's path, until its server has dropped it.
    const isDropped = async () => {
      const { data, stat } = (await session.get('/replication/watermarks'))!;
      const ledger = JSON.parse(`${data}`);
      if (!ledger.paths[removed]?.isForgotten) return !ledger.paths[removed];
      ledger.paths[removed].throughMs = 1;
      await session.set('/replication/watermarks', Buffer.from(JSON.stringify(ledger)), stat.version);
      return false;
    };
    await expect.poll(isDropped).toBe(true);
  }
  const [b, backup] = await backUp(first);
  await deleteForGood(a, 'forwarded');
  const restored = await restore(b, backup);
  await settle(a);
  expect(await restored.rows()).toEqual(['direct', 'relayed']);
});

test('after a hot snapshot and a restart of the sender, it has lag and is waited for until it is whole', async () => {
  const [first, b] = await Promise.all([keptSite(), keptSite()]);
  await first.shipTo(b);
  await first.put('early');
  await settle(first);
  const snapshot = await snapshotOf(b);
  await first.put('late');
  await settle(first);
  await first.cluster.close();
  const restored = await restore(b, snapshot);
  await restored.admin.disableTable('t');

  const a = await restart(first);
  await expect.poll(async () => (await a.status()).warning).toMatch(/went back in time.*being refilled/);
  expect((await a.status()).lagMs).toBeGreaterThan(0);
  await expect(a.admin.waitForReplication('1', { timeoutMs: 100 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  // Long enough to take several calls to the server.
  await expect(a.admin.waitForReplication('1', { timeoutMs: 2500 })).rejects.toThrow(
    "after 2500 ms waiting for peer '1'",
  );
  await restored.admin.enableTable('t');
  await a.admin.waitForReplication('1');
  expect(await restored.rows()).toEqual(['early', 'late']);
});

test('the first wait after it is back covers the refill, however rarely the sender looks', async () => {
  const settings = { 'replication.source.sleepforretries': 60_000, 'walship.replication.watermark.interval': 60_000 };
  const [a, first] = await Promise.all([startSite({ settings, servers: 2 }), keptSite()]);
  await a.shipTo(first);
  const [b, backup] = await backUp(first);
  await a.put('x');
  await settle(a);
  const restored = await restore(b, backup);
  await a.admin.waitForReplication('1');
  expect(await restored.rows()).toEqual(['x']);
});

test('a restart is no reason for a refill', async () => {
  const warnings: string[] = [];
  const logger = { info() {}, warn: (_: object, message: string) => void warnings.push(message), error() {} };
  const [a, b] = await Promise.all([startSite({ logger }), keptSite({ servers: 2 })]);
  await a.shipTo(b);
  await a.put('x');
  await settle(a);
  await b.cluster.servers[0].crash();
  await a.put('y');
  await settle(a);
  await restart(b);
  await settle(a);
  expect(warnings.join()).not.toMatch(/refill/);
});

test("in a two-way pair the held peer's own writes stay, and its onward peer ends right", async () => {
  const [a, first, c] = await Promise.all([startSite(), keptSite(), startSite()]);
  await Promise.all([a.shipTo(first, 'b'), first.shipTo(a, 'a'), first.shipTo(c, 'c')]);
  await a.put('gone');
  await settle(a, first);
  const [b, backup] = await backUp(first);
  await Promise.all([a.put('a later'), b.put('b later')]);
  await settle(a, b);
  await deleteForGood(a, 'gone');

  const held = await restore(b, backup);
  await expect.poll(async () => (await held.status('a')).isHeld).toBe(true);
  await held.put('b unshipped');
  await a.admin.waitForReplication('b');
  expect([await held.rows(), await a.rows()]).toEqual([
    ['a later', 'b later', 'b unshipped'],
    ['a later', 'b later'],
  ]);

  const adopted = await restartAdopted(held);
  await settle(adopted, a);
  const rows = await adopted.rows();
  expect([await a.rows(), await c.rows()]).toEqual([rows, rows]);
  for (const id of ['a', 'c'])
    await expect.poll(() => adopted.status(id)).toMatchObject({ error: null, warning: null });
});

test('a refill leaves what the peer keeps longer than its source, and what a truncate took only here', async () => {
  const [a, first] = await Promise.all([
    startSite({ tables: ['t', 'emptied'] }),
    keptSite({ tables: ['t', 'emptied'] }),
  ]);
  await first.admin.alterTable('t', { families: { f: { versions: 3 } } });
  await a.shipTo(first);
  for (const timestamp of [1, 2]) await a.db.table('t').put('x', { 'f:q': 'v' }, { timestamp });
  await a.put('old', 'emptied');
  await settle(a);
  const [b, backup] = await backUp(first);
  await a.admin.truncateTable('emptied');
  await a.put('y');
  await deleteForGood(a);

  const restored = await restore(b, backup);
  await a.admin.waitForReplication('1');
  expect([(await restored.cells()).length, await restored.rows('emptied')]).toEqual([3, ['old']]);
});

test('a removal neither uncovers an older version, nor costs one that is still here', async () => {
  const [a, first] = await Promise.all([startSite(), keptSite()]);
  for (const { admin } of [a, first]) await admin.alterTable('t', { families: { f: { versions: 2 } } });
  await a.shipTo(first);
  const put = async (row: string, ...timestamps: number[]) => {
    for (const timestamp of timestamps) await a.db.table('t').put(row, { 'f:q': 'v' }, { timestamp });
  };
  await Promise.all([put('newer', 10, 11, 12), put('older', 10, 11, 12)]);
  await settle(a);
  const [b, backup] = await backUp(first);
  await deleteForGood(a, 'newer', 'older');
  await Promise.all([put('newer', 13), put('older', 5, 13)]);
  await settle(a);

  const restored = await restore(b, backup);
  await settle(a);
  expect(await restored.cells()).toEqual(await a.cells());
});
