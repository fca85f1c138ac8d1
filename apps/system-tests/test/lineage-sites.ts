import { cp, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseClusterKey, Session } from '@walship/coord';
import { adoptAsOriginal } from '@walship/peers';
import { expect, onTestFinished } from 'vitest';
import { startCluster } from 'walship';
import { compact, horizonPasses, startSite } from './convergence-sites.js';
import type { Site } from './replication-sites.js';

type Options = NonNullable<Parameters<typeof startSite>[0]>;

async function newFolder() {
  const parent = await mkdtemp(join(tmpdir(), 'walship-lineage-'));
  onTestFinished(() => rm(parent, { recursive: true, force: true, maxRetries: 5 }));
  return join(parent, 'data');
}

/** A cluster whose folder outlasts it. */
export async function keptSite(options: Options = {}) {
  return startSite({ dataDir: await newFolder(), ...options });
}

function portOf({ key }: Site) {
  return parseClusterKey(key).hosts[0].port;
}

export async function copyOf({ cluster }: Site) {
  const copy = await newFolder();
  await cp(cluster.dataDir, copy, { recursive: true, filter: (path) => !/\/lock-[0-9a-f]{8}$/.test(path) });
  return copy;
}

/** What a snapshot of an idle cluster's volume gives, once the sessions in it have timed out. */
export async function snapshotOf(site: Site) {
  const dataDir = await copyOf(site);
  await using stopped = await startCluster({ dataDir, servers: 0 });
  for (const { name } of site.cluster.servers) {
    const { credentials } = JSON.parse(await readFile(join(dataDir, 'sessions', name), 'utf8'));
    await Session.end(parseClusterKey(stopped.key), credentials);
  }
  return dataDir;
}

/** Stops a cluster if it runs, and starts it again under the same key. */
export async function restart(site: Site, options: Options = {}) {
  await site.cluster.close();
  return startSite({ dataDir: site.cluster.dataDir, port: portOf(site), tables: [], ...options });
}

/** Gives the cluster, running again, and a copy of its folder that was made while it was stopped. */
export async function backUp(site: Site): Promise<[Site, string]> {
  await site.cluster.close();
  const backup = await copyOf(site);
  return [await restart(site), backup];
}

export async function restore(site: Site, backup: string, options: Options = {}) {
  await site.cluster.close();
  await rm(site.cluster.dataDir, { recursive: true });
  await rename(backup, site.cluster.dataDir);
  return restart(site, options);
}

/** What `walship adopt --as original` does to a stopped cluster's folder. */
export async function adopt(dataDir: string, port?: number) {
  await using stopped = await startCluster({ dataDir, port, servers: 0 });
  await using session = await Session.open(parseClusterKey(stopped.key));
  await adoptAsOriginal(session, stopped.key);
}

export async function restartAdopted(site: Site) {
  await site.cluster.close();
  await adopt(site.cluster.dataDir, portOf(site));
  return restart(site);
}

/** Deletes rows, and compacts until no marker tells of it. */
export async function deleteForGood(site: Site, ...rows: string[]) {
  for (const row of rows) await site.db.table('t').delete(row);
  await horizonPasses(site);
  await expect.poll(async () => (await compact(site)).filter((type) => type !== 'put')).toEqual([]);
}
