/** A cluster that may be a copy ships nothing until it is adopted, and an ordinary one is never asked. */
import type { Batch } from '@walship/replication-sink';
import { expect, test } from 'vitest';
import { horizonOf, idOf, startSite } from './convergence-sites.js';
import { copyOf, keptSite, restart, restartAdopted } from './lineage-sites.js';

test('a copy under another key serves and queues, sends nothing anywhere, and says so until it is adopted', async () => {
  const heard: string[] = [];
  const sinks = { s: { write: ({ changes }: Batch) => void heard.push(...changes.map(({ row }) => `${row}`)) } };
  const [original, peer] = await Promise.all([keptSite({ sinks }), startSite()]);
  await original.shipTo(peer);
  await original.shipTo(peer, 'spare');
  await original.admin.addPeer('s', { sink: 's' });
  await original.put('real');
  for (const id of ['1', 's']) await original.admin.waitForReplication(id);
  await original.cluster.close();
  heard.length = 0;

  const logged: string[] = [];
  const logger = { info() {}, warn() {}, error: (_: object, message: string) => void logged.push(message) };
  const copy = await startSite({ dataDir: await copyOf(original), tables: [], sinks, logger });
  const { inbound } = await horizonOf(peer);
  await copy.put('test');
  await copy.db.table('t').delete('real');
  await copy.admin.createTable('more', ['f']);
  await copy.admin.resyncPeer('1');
  await copy.admin.removePeer('spare');

  const adopt = `walship adopt --data ${copy.cluster.dataDir} --cluster ${copy.key} --as`;
  const message = expect.stringMatching(`held.*${original.key}.*${adopt} clone.*${adopt} original`);
  for (const id of ['1', 's']) {
    await expect(copy.admin.waitForReplication(id)).rejects.toMatchObject({ code: 'HELD', message });
    expect(await copy.status(id)).toMatchObject({ error: message, isHeld: true });
  }
  await expect(copy.admin.enableTableReplication('more')).rejects.toMatchObject({ code: 'HELD' });
  expect(await copy.admin.verifyReplication('1', { repair: true })).toMatchObject({ problems: [message] });
  expect(logged).toEqual([message]);
  const metrics = await (await fetch(`${copy.cluster.servers[0].httpUrl}/metrics`)).text();
  expect(metrics).toMatch(/^walship_replication_held 1$/m);
  expect([await copy.rows(), await peer.rows(), heard]).toEqual([['test'], ['real'], []]);
  expect(await horizonOf(peer)).toMatchObject({ inbound: [{ ...inbound[0], path: [idOf(original)] }] });

  const again = await restart(copy);
  expect(await again.status()).toMatchObject({ isHeld: true });
  const moved = await restartAdopted(again);
  await moved.admin.waitForReplication('1');
  expect(await peer.rows()).toEqual(['test']);
});

test('the same folder on a free port, and a crash, need no adopting', async () => {
  const [first, peer] = await Promise.all([keptSite(), startSite()]);
  await first.shipTo(peer);
  await first.put('a');
  const second = await restart(first, { port: 0 });
  await second.put('b');
  await second.cluster.servers[0].crash();
  await second.cluster.addServer();
  await second.put('c');
  await second.admin.waitForReplication('1');
  expect(await peer.rows()).toEqual(['a', 'b', 'c']);
});

test("a copy of a running cluster does not send its clients to the original's servers", async () => {
  const original = await keptSite();
  const copy = await startSite({ dataDir: await copyOf(original), tables: [] });
  await Promise.all([copy.put('test'), original.put('real')]);
  expect([await copy.rows(), await original.rows()]).toEqual([['test'], ['real']]);
});
