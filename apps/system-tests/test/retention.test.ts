import fs from 'node:fs';
import { join } from 'node:path';
import type { Batch } from '@walship/replication-sink';
import { expect, test } from 'vitest';
import { FAMILIES, Site } from './replication-sites.js';

const CAP = { 'walship.replication.retention.size': 300_000, 'walship.replication.watermark.interval': 10 };

/** Leaves about `kilobytes` more in the archive. */
async function archive(site: Site, kilobytes: number) {
  await site.load(kilobytes, 1000);
  await site.admin.rollLog();
  for (const { name } of await site.admin.listTables()) await site.admin.flush(name);
}

const archived = ({ cluster }: Site) => fs.readdirSync(join(cluster.dataDir, 'oldWALs'));

/** Until the horizon has passed all that was stamped so far. */
async function settle({ admin }: Site) {
  const nowMs = Date.now();
  await expect.poll(async () => (await admin.replicationStatus()).horizon.throughMs).toBeGreaterThan(nowMs);
}

async function expectLetGo(site: Site) {
  await expect.poll(async () => (await site.status()).copies.map(({ kind }) => kind)).toContain('resync');
  await expect.poll(() => archived(site)).toEqual([]);
}

test('logs are kept with a warning, let go at the cap, and made up for, deletes included', async () => {
  const [a, b] = await Promise.all([Site.start({ settings: CAP }), Site.start()]);
  await a.shipTo(b);
  await Promise.all([a.put('deleted here'), a.put('deleted there')]);
  await a.admin.waitForReplication('1');
  // The peer deletes a row by itself and drops the marker, so only leaving old edits out keeps that row away.
  await b.db.table('t').delete('deleted there');
  await Promise.all([settle(a), settle(b)]);
  await b.admin.flush('t');
  await b.admin.compact('t', { major: true });
  await a.admin.disablePeer('1');
  await a.db.table('t').delete('deleted here');

  await archive(a, 150);
  await expect.poll(async () => (await a.status()).heldBytes).toBeGreaterThan(150_000);
  const { heldBytes, warning, copies } = await a.status();
  expect([warning, copies]).toEqual([expect.stringContaining(`holds ${heldBytes} bytes`), []]);

  await archive(a, 200);
  await expectLetGo(a);
  expect(await a.status()).toMatchObject({ heldBytes: 0, warning: null });
  await a.admin.compact('t', { major: true });
  await a.put('after');
  await a.admin.enablePeer('1');
  await a.admin.waitForReplication('1');
  expect(await b.cells()).toEqual((await a.cells()).filter((cell) => !cell.startsWith('deleted there')));
});

test("a log of a server that the cluster never had outlasts the cluster's own", async () => {
  const site = await Site.start();
  const foreign = '10.0.0.9%2C16020%2C1790000000000.0000000001';
  fs.mkdirSync(join(site.cluster.dataDir, 'oldWALs'), { recursive: true });
  fs.writeFileSync(join(site.cluster.dataDir, 'oldWALs', foreign), 'the only copy');
  await site.admin.addPeer('1', { clusterKey: (await Site.start()).key, state: 'DISABLED' });
  await archive(site, 10);
  await expect.poll(() => archived(site).some((name) => name !== foreign)).toBe(true);
  await site.admin.removePeer('1');
  await expect.poll(() => archived(site)).toEqual([foreign]);
});

test('recovered and parked queues are let go too, again and again, and a healthy peer keeps its place', async () => {
  const [a, b, c] = await Promise.all([Site.start({ settings: CAP }), Site.start(), Site.start()]);
  await Promise.all([a.shipTo(b), a.shipTo(c, '2')]);
  await a.put('deleted');
  await settle(a);
  await b.admin.disableTable('t');
  await a.db.table('t').delete('deleted');
  await a.load(100, 1000);
  await Promise.all([a.cluster.servers[0].crash(), a.cluster.addServer()]);
  const kinds = async () => (await a.status()).queues.map(({ kind, parked }) => `${kind} ${parked.length}`).sort();
  await expect.poll(kinds).toEqual(['normal 0', 'recovered 1']);

  for (const kilobytes of [250, 350]) {
    await a.load(kilobytes, 1000);
    await a.admin.waitForReplication('2');
    await settleOffsets(a);
    await archive(a, 0);
    await expectLetGo(a);
    await a.admin.compact('t', { major: true });
  }
  expect(await kinds()).toEqual(['normal 0']);
  expect((await a.status('2')).copies).toEqual([]);
  await b.admin.enableTable('t');
  await a.admin.waitForReplication('1');
  expect(await b.cells()).toEqual(await a.cells());
});

/** Until the healthy peer's stored offset has left the file that is about to be archived. */
async function settleOffsets(site: Site) {
  await site.admin.rollLog();
  await site.put('next file');
  const { identity } = await site.admin.getPeer('2');
  const request = { id: '2', identity, waitMs: 10_000, storesOffsets: true };
  await site.db.cluster.callAny('awaitDelivery', request);
}

test('on a nearly full disk a sink loses its logs, and is told of the gap before anything else', async () => {
  let bavail = 50_000;
  const statfs = async () => ({ bsize: 100, blocks: 100_000, bavail });
  const disk = { ...fs, promises: { ...fs.promises, statfs } } as unknown as typeof fs;
  const heard: unknown[] = [];
  const write = ({ gap, changes }: Batch) => heard.push(...(gap ? [gap] : changes.map(({ row }) => `${row}`)));
  const settings = { 'walship.replication.watermark.interval': 10 };
  const a = await Site.start({ disk, settings, sinks: { sink: { write } } });
  await a.admin.createTable('u', FAMILIES);
  await a.admin.addPeer('1', { sink: 'sink' });
  await a.put('early');
  await settle(a);
  await a.admin.disablePeer('1');
  await archive(a, 100);
  await expect.poll(async () => (await a.status()).heldBytes).toBeGreaterThan(100_000);
  expect((await a.status()).warning).toBeNull();
  bavail = 10_000;
  expect(await a.status()).toMatchObject({ warning: expect.stringContaining('1000000 bytes free'), copies: [] });

  bavail = 4000;
  await archive(a, 1);
  await expectLetGo(a);
  await a.put('late', 'u');
  await a.admin.enablePeer('1');
  await a.admin.waitForReplication('1');
  expect(heard.slice(0, 2)).toEqual(['early', { sinceMs: expect.any(Number) }]);
  expect([...new Set(heard.slice(2))].sort()).toEqual(['late', ...(await a.rows()).slice(1)]);
});
