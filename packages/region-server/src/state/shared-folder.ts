import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '@walship/client';
import { Manifest, type ManifestDisk } from './manifest.js';

/** A server that takes longer is paused or gone, and proves nothing. */
const ANSWER_MS_MAX = 2000;
/** A network filesystem may list a folder from its cache for a moment. */
const SHOW_MS_MAX = 1500;
const LOOK_MS = 50;

/**
 * A fresh copy of a running cluster's folder agrees with the coordinator, but it does not show what the running servers
 * write next. Gives a server whose writing does not show in `dataDir`.
 */
export async function serverInOtherFolder(
  cluster: Cluster,
  dataDir: string,
  disk: ManifestDisk = fs,
): Promise<string | undefined> {
  const ask = async (server: string): Promise<{ server: string; revision: number }> => {
    const { revision } = await cluster.call(server, 'markFolder', {}, undefined, { timeoutMs: ANSWER_MS_MAX });
    return { server, revision };
  };
  const mark = await Promise.any(cluster.servers().map(ask)).catch(() => undefined);
  if (!mark) return undefined;
  const manifest = new Manifest(dataDir, disk);
  for (
    const endMs = performance.now() + SHOW_MS_MAX;
    (await manifest.revision()) < mark.revision;
    await sleep(LOOK_MS)
  ) {
    if (performance.now() > endMs) return mark.server;
  }
  return undefined;
}
