import { cpSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { archiveSink } from '@walship/sink-archive';
import { expect, test } from 'vitest';
import { testbed } from '../src/for-test.js';
import { keysIn, moment } from './archive-site.js';
import { compact, horizonPasses } from './convergence-sites.js';
import { backUp, keptSite, restart, restartAdopted, restore } from './lineage-sites.js';
import type { Site } from './replication-sites.js';

const settle = ({ admin }: Site) => admin.waitForReplication('1');
const put = (site: Site, row: string) => site.put(row).then(() => settle(site));
const errorOf = async (site: Site) => (await site.status()).error;

/** Without rounds in the background, nothing writes while the test copies or moves the folder. */
async function archiving({ keptMarks = true } = {}) {
  const bed = testbed();
  const location = bed.path('archive');
  const sink = archiveSink({ location, lingerMs: 0 });
  const options = { sinks: { sink }, settings: { 'walship.replication.watermark.interval': 600_000 } };
  const site = await keptSite(keptMarks ? options : { ...options, sinks: { sink: { ...sink, readMarks: undefined } } });
  await site.admin.addPeer('1', { sink: 'sink' });
  await put(site, 'a');
  const unmount = () => {
    renameSync(location, bed.path('volume'));
    mkdirSync(location);
  };
  const mount = () => {
    // This fails if anything was written to the mount point.
    rmdirSync(location);
    renameSync(bed.path('volume'), location);
  };
  const recover = (...args: string[]) =>
    bed.run(['recover', '--data', site.cluster.dataDir, '--cluster', site.key, ...args]);
  return { bed, site, location, options, archive: sink.archive, unmount, mount, recover };
}

test('nothing is written to an empty mount point, across a restart, and the archive is whole once it is back', async () => {
  const { site: first, options, archive, unmount, mount } = await archiving();
  unmount();
  await first.put('b');
  expect(await errorOf(first)).toMatch(/archive is missing.*mount it.*resync_peer '1'/);
  const site = await restart(first, options);
  await site.put('c');
  await expect.poll(() => errorOf(site)).toContain('archive is missing');
  const away = await moment();
  mount();
  await settle(site);
  expect(await keysIn(archive, { untilMs: away })).toEqual({ t: ['a', 'b', 'c'] });
  expect(await archive.check()).toMatchObject([{ problems: [] }]);
});

test('an archive from before marks is missed too, and then carries on in its history', async () => {
  const { site: first, options, archive, unmount, mount } = await archiving({ keptMarks: false });
  unmount();
  const site = await restart(first, options);
  await expect.poll(() => errorOf(site)).toContain('archive is missing');
  mount();
  await put(site, 'b');
  expect(await keysIn(archive)).toEqual({ t: ['a', 'b'] });
  expect(await archive.check()).toMatchObject([{ problems: [] }]);
});

test('a coordinator that is rebuilt still misses the archive, and needs no new history', async () => {
  const { site: first, location, options, archive, unmount, mount, recover } = await archiving();
  await first.cluster.close();
  rmSync(join(first.cluster.dataDir, 'coordinator'), { recursive: true });
  unmount();
  expect(await recover()).toMatchObject({ code: 0 });
  const site = await restart(first, options);
  await site.admin.enablePeer('1');
  await expect.poll(() => errorOf(site)).toContain('archive is missing');
  mount();
  await put(site, 'b');
  expect([await keysIn(archive), readdirSync(location).length]).toEqual([{ t: ['a', 'b'] }, 1]);
});

test('a lost log that is accepted starts a new history without its edits, and status says where they are', async () => {
  const { site: first, options, archive, recover } = await archiving();
  await first.admin.flush('t');
  await put(first, 'lost');
  const [server] = first.cluster.servers;
  await server.crash();
  await first.cluster.close();
  rmSync(join(first.cluster.dataDir, 'WALs', server.name), { recursive: true });
  expect(await recover('--accept-loss')).toMatchObject({ code: 0 });
  const site = await restart(first, options);
  await put(site, 'new');
  expect(await keysIn(archive)).toEqual({ t: ['a', 'new'] });
  const [, history] = /edits that this cluster has lost.*--history (\S+)/.exec((await site.status()).warning!)!;
  expect(await keysIn(archive, { history })).toEqual({ t: ['a', 'lost'] });
});

test('an archive that is gone for good is started again by the command in status, which holds for once', async () => {
  const { site, location, archive } = await archiving();
  for (const _ of ['first', 'second']) {
    rmSync(location, { recursive: true });
    expect(await site.status()).toMatchObject({
      error: expect.stringContaining('resync_peer'),
      lagMs: expect.toSatisfy(Boolean),
    });
    await site.admin.resyncPeer('1');
    await settle(site);
    expect(await keysIn(archive)).toEqual({ t: ['a'] });
  }
});

test('an older copy is refilled: whole at the latest time, without deleted rows, and refusing the gap', async () => {
  const { bed, site, location, archive, unmount } = await archiving();
  await site.put('deleted');
  const beforeGap = await moment();
  await settle(site);
  cpSync(location, bed.path('copy'), { recursive: true, filter: (path) => !path.endsWith('.draft') });
  await site.db.table('t').delete('deleted');
  await put(site, 'b');
  const inGap = await moment();
  await settle(site);
  await horizonPasses(site, inGap - 1);
  expect(await compact(site)).toEqual(['put', 'put']);
  unmount();
  renameSync(bed.path('copy'), location);
  await put(site, 'c');
  await settle(site);

  expect(await keysIn(archive)).toEqual({ t: ['a', 'b', 'c'] });
  expect(await keysIn(archive, { history: readdirSync(location).sort()[0] })).toEqual({ t: ['a', 'b', 'c'] });
  expect(await keysIn(archive, { untilMs: beforeGap })).toEqual({ t: ['a', 'deleted'] });
  await expect(archive.read({ untilMs: inGap })).rejects.toThrow(/in a gap.*up to .*, or from/);
  expect((await archive.check()).map(({ problems }) => problems)).toEqual([
    [],
    [expect.stringContaining('There is a gap')],
  ]);
});

test('a cluster that went back starts a new history, and the command in status fetches what it lost', async () => {
  const { bed, site: first, options, archive } = await archiving();
  const [stopped, backup] = await backUp(first);
  let site = await restart(stopped, options);
  await put(site, 'lost');
  site = await restore(site, backup, options);
  await expect.poll(() => errorOf(site)).toMatch(/walship restore.*walship adopt/);
  site = await restart(await restartAdopted(site), options);
  await put(site, 'new');
  await settle(site);
  expect(await keysIn(archive)).toEqual({ t: ['a', 'new'] });

  const [, command] = /run: walship (.*)/.exec((await site.status()).warning!)!;
  expect(await bed.launch([...command.split(' '), '--cluster', site.key]).exited).toMatchObject({ code: 0 });
  expect(await site.rows('t_lost')).toEqual(['a', 'lost']);
});
