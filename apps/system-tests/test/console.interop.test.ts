import { readFileSync } from 'node:fs';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, type TestContext, test } from 'vitest';
import { type ClusterOptions, startCluster } from 'walship';
import { launchChromium } from '../src/console/browser.js';
import { testbed } from '../src/for-test.js';

const FAMILIES = { f: { replicationScope: 1 } } as const;
const HOSTILE = `<img src=x onerror=alert(1)>"'&amp;</td><script>alert(2)</script>`;
const POLL = { interval: 100 };

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** The tests mostly wait for the page's next request, so they run at once, each with its own of these. */
function toolsOf({ expect, onTestFinished }: TestContext) {
  async function site(options?: ClusterOptions) {
    const cluster = await startCluster(options);
    onTestFinished(() => cluster.close());
    const db = await cluster.connect();
    await db.admin.createTable('t', FAMILIES);
    return { cluster, db, admin: db.admin, url: cluster.servers[0].httpUrl! };
  }

  /** The test fails if the page throws, breaks its Content-Security-Policy or asks anything of another origin. */
  async function open(url: string, options?: BrowserContextOptions) {
    const page = await browser.newPage({ reducedMotion: 'reduce', ...options });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content.Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  const textOf = (page: Page, selector: string) =>
    expect.poll(async () => (await page.locator(selector).allInnerTexts()).join(' ').replace(/\s+/g, ' '), POLL);

  return { expect, site, open, textOf };
}

test.concurrent("a peer's outage and recovery, a pause by keyboard, and the loss of the page's own server", async (context) => {
  const { expect, site, open, textOf } = toolsOf(context);
  const [a, b] = [await site(), await site()];
  await a.admin.addPeer('backup', { clusterKey: b.cluster.key });
  await b.admin.addPeer('back', { clusterKey: a.cluster.key });
  await a.admin.waitForReplication('backup');
  const page = await open(a.url);
  await textOf(page, 'h1').toBe('Every peer is caught up');
  await textOf(page, '.peer').toMatch(/Idle.*Lag 0 ms/);
  await textOf(page, '.sources').toMatch(/^backup .*(Current|Unknown)$/);

  await b.cluster.servers[0].crash();
  await a.db.table('t').put('row', { 'f:a': 'owed' });
  await textOf(page, '.peer').toMatch(
    /Stalled.*Lag [\d.]+ s .*Backlog [1-9]\d* B.*none of its region servers is running/,
  );
  await textOf(page, '.targets').toContain('Stalled');
  expect(await page.title()).toBe('Peer backup is stalled · walship');

  await b.cluster.addServer();
  await textOf(page, '.peer').toMatch(/(Moving|Idle).*Lag 0 ms/);

  await page.getByRole('article').getByRole('link').press('Enter');
  await page.reload();
  await textOf(page, '.chart:has-text("Lag")').toMatch(/peak [\d.]+ s/);
  expect(await page.locator('.band.stalled').count()).toBeGreaterThan(0);

  const focused = () => page.evaluate('document.activeElement.ariaLabel');
  for (let presses = 0; presses < 20 && (await focused()) !== 'Pause peer backup'; presses++) {
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
  await textOf(page, '.peer').toMatch(/Paused.*Resume/);
  expect([(await a.admin.getPeer('backup')).state, await focused()]).toEqual(['DISABLED', 'Resume peer backup']);
  await a.admin.resyncPeer('backup');
  await textOf(page, '.progress').toMatch(/Resyncing t about 0%/);
  await page.keyboard.press('Space');
  await textOf(page, '.peer').toMatch(/(Idle|Moving).*Pause$/);
  expect((await a.admin.getPeer('backup')).state).toBe('ENABLED');

  await b.admin.removePeer('back');
  await b.db.table('t').put('stray', { 'f:a': 'v' });
  // The run waits for this, and so is seen under way.
  const onDifference = () => textOf(page, '.progress').toMatch(/Verifying all tables .* 1 different/);
  await a.admin.verifyReplication('backup', { onDifference });
  await textOf(page, '.peer').toMatch(/Verify of all tables finished .*: 1 row equal, 1 different/);

  await a.cluster.servers[0].crash();
  await textOf(page, '[role=alert]').toMatch(/No current status since .*does not answer/);
  await textOf(page, '.peer').toMatch(/Unknown.*Lag – Throughput – Backlog – Log held –/);
});

test.concurrent('hostile text stays text, in the dark, on a phone and among many regions', async (context) => {
  const { expect, site, open, textOf } = toolsOf(context);
  const { cluster, db, admin, url } = await site({
    servers: 2,
    sinks: { [HOSTILE]: { write: async (batch) => batch.reject('t', `${HOSTILE}${'x'.repeat(200)}`) } },
  });
  await admin.addPeer('p'.repeat(64), { sink: HOSTILE, copyData: false });
  await admin.move((await admin.regions('t'))[0].id, { server: cluster.servers[1].name });
  await db.table('t').put('row', { 'f:a': 'v' });
  await cluster.servers[1].crash();
  const splits = [HOSTILE, ...Array.from({ length: 58 }, (_, index) => `key${index}`)];
  await admin.createTable('wide', { '<b>&amp;': {} }, { splits });

  const page = await open(url, { colorScheme: 'dark', viewport: { width: 360, height: 740 } });
  const visit = async (view: string, ...expected: string[]) => {
    await page.getByRole('navigation').getByRole('link', { name: view }).click();
    for (const text of expected) await textOf(page, 'main').toContain(text);
    expect(await page.locator('main :is(img, script), td b').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  };
  await visit('Replication', `sink ${HOSTILE}`, `Table t waits: ${HOSTILE}`, '1 table parked');
  await visit('Queues', 'recovered', 'parked t', HOSTILE);
  await visit('Servers', cluster.servers[0].name, 'master');
  await visit('Tables', '<b>&amp;');
  await visit('Regions', HOSTILE, 'Page 1 of 2');
  expect(await page.locator('tbody tr').count()).toBe(50);
  await page.getByRole('searchbox').fill('<IMG');
  await textOf(page, 'h2').toBe('Regions 2 of 61');

  const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
  expect(await background()).toBe('rgb(13, 17, 23)');
  await page.getByRole('button', { name: 'light and dark' }).click();
  expect(await background()).toBe('rgb(244, 246, 249)');
});

test.concurrent('a frozen server makes its peers unknown, and status --watch outlasts the cluster', async (context) => {
  const { expect, site, open, textOf } = toolsOf(context);
  const bed = testbed(context);
  const { cluster, admin, url } = await site();
  const target = await site();
  // It must stay a member while it is frozen.
  const settings = { 'zookeeper.session.timeout': 120_000 };
  const { servers } = await bed.cluster(cluster.key, { dataDir: cluster.dataDir, settings });
  await admin.addPeer('1', { clusterKey: target.cluster.key });
  const watch = bed.launch(['status', '--watch', '--cluster', cluster.key]);
  await expect.poll(() => watch.stdout).toMatch(/\n1 .* idle /);

  const page = await open(url);
  servers[0].signalGroup('SIGSTOP');
  await textOf(page, '.peer').toMatch(/Unknown.*gives no status/);
  await expect.poll(() => watch.stdout).toMatch(/\n1 .* unknown /);

  await servers[0].kill();
  await cluster.addServer();
  for (const server of cluster.servers) await server.crash();
  await expect.poll(() => watch.stdout).toContain('No status: ');
});

test.concurrent('over TLS a reader may look, and is told why it may not pause', async (context) => {
  const { expect, site, open, textOf } = toolsOf(context);
  const bed = testbed(context);
  const dataDir = bed.path('data');
  await bed.run(['security', 'init', '--data', dataDir]);
  await bed.run(['credential', 'add', 'viewer', '--role', 'read', '--data', dataDir]);
  const [password] = /(?<=viewer:)[\w-]+/.exec(readFileSync(bed.path('viewer.credential'), 'utf8'))!;
  const { admin, url } = await site({ dataDir, sinks: { none: { write: async () => {} } } });
  await admin.addPeer('1', { sink: 'none' });

  const page = await open(url, { ignoreHTTPSErrors: true, httpCredentials: { username: 'viewer', password } });
  await page.getByRole('button', { name: 'Pause peer 1' }).click();
  await textOf(page, '[role=alert]').toMatch(/Pause was not confirmed.*role admin/);
  expect((await admin.getPeer('1')).state).toBe('ENABLED');
});
