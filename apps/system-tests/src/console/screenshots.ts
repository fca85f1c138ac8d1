// Takes real clusters through an outage, and saves what the console shows into the folder that is named.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type LocalCluster, startCluster } from 'walship';
import { launchChromium } from './browser.js';

const folder = process.argv[2] ?? '.';
mkdirSync(folder, { recursive: true });
const FAMILIES = { info: { replicationScope: 1 } } as const;

await using source = await startCluster({
  servers: 2,
  settings: { 'zookeeper.znode.parent': '/london', 'walship.wal.roll.size': 1 << 20 },
  sinks: { warehouse: { write: () => sleep(40) }, audit: { write: async () => {} } },
});
const siteAt = (parent: string): Promise<LocalCluster> =>
  startCluster({ settings: { 'zookeeper.znode.parent': parent } });
await using frankfurt = await siteAt('/frankfurt');
await using virginia = await siteAt('/virginia');
await using browser = await launchChromium();

const [db, ...others] = await Promise.all([source, frankfurt, virginia].map((cluster) => cluster.connect()));
const { admin } = db;
for (const each of [db, ...others]) await each.admin.createTable('orders', FAMILIES, { splits: ['3', '6'] });
await admin.createTable('sessions', { data: {} }, { splits: ['g', 'n', 't'] });
await admin.addPeer('frankfurt', { clusterKey: frankfurt.key });
await admin.addPeer('virginia', { clusterKey: virginia.key });
await admin.addPeer('warehouse', { sink: 'warehouse' });
await admin.addPeer('audit', { sink: 'audit' });
await others[0].admin.addPeer('london', { clusterKey: source.key });

const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
const { httpUrl } = source.servers[0];
await page.goto(`${httpUrl}`);

let isWriting = true;
const writing = (async () => {
  for (let tick = 0; isWriting; tick++) {
    const length = Math.round(300 + 150 * Math.sin(tick / 17) + 60 * Math.sin(tick / 5));
    const put = { 'info:item': 'teapot'.repeat(20) };
    const rows = Array.from({ length }, (_, index) => ({ row: `${index % 10}-${tick}-${index}`, put }));
    await Promise.all([db.table('orders').batch(rows), sleep(200)]);
  }
})();
await sleep(12_000);
await admin.verifyReplication('frankfurt');
await virginia.servers[0].crash();
await sleep(8000);
await source.addServer();
await source.servers[1].crash();
await admin.disablePeer('audit');
await sleep(12_000);
await admin.flush('orders');

async function shoot(name: string, view: string, colorScheme: 'light' | 'dark', width = 1280): Promise<void> {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 600 });
  await page.goto(`${httpUrl}/#${view}`);
  await page.reload();
  await page.locator('.card').first().waitFor();
  await sleep(500);
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
await shoot('console', 'peers', 'light');
await shoot('dark', 'peers', 'dark');
await shoot('phone', 'peers', 'light', 375);
for (const view of ['queues', 'servers', 'tables', 'regions']) await shoot(view, view, 'light');
await virginia.addServer();
await admin.waitForReplication('virginia');
await admin.setPeerBandwidth('virginia', 1_000_000);
await admin.resyncPeer('virginia');
await sleep(4000);
await shoot('peer', 'peers/virginia', 'dark');
await shoot('phone-peer', 'peers/virginia', 'dark', 375);
await shoot('recovered', 'peers', 'light');

isWriting = false;
await writing;
await source.servers[0].crash();
await page.getByRole('alert').waitFor();
await page.screenshot({ path: join(folder, 'lost.png'), fullPage: true });
