import { cpSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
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
async function archiving(settings = { 'walship.replication.watermark.interval': 600_000 }) {
  const bed = testbed();
  const location = bed.path('archive');
  const sink = archiveSink({ location, lingerMs: 0 });
  const options = { sinks: { sink }, settings };
  const site = await keptSite(options);
  await site.admin.addPeer('1', { sink: 'sink' });
  await put(site, 'a');
  const unmount = () => {
    renameSync(location, bed.path('volume'));
    mkdirSync(location);
  };
  return { bed, site, location, options, archive: sink.archive, unmount };
}

test('nothing is written to an empty mount point, across a restart, and the archive is whole once it is back', async () => {
  const { bed, site: first, location, options, archive, unmount } = await archiving();
  unmount();
  await first.put('b');
  expect(await errorOf(first)).toMatch(/archive is missing.*mount it.*resync_peer '1'/);
  const site = await restart(first, options);
  await site.put('c');
  await expect.poll(() => errorOf(site)).toContain('archive is missing');
  const away = await moment();
  rmdirSync(location);
  renameSync(bed.path('volume'), location);
  await settle(site);
  expect(await keysIn(archive, { untilMs: away })).toEqual({ t: ['a', 'b', 'c'] });
  expect(await archive.check()).toMatchObject([{ problems: [] }]);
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
