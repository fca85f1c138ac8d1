import fs from 'node:fs';
import { dirname, resolve } from 'node:path';

/** A folder that cannot be synced for one of these reasons is not one that we made. */
const NOT_OURS = ['EACCES', 'EPERM', 'EINVAL', 'EROFS'];

/** The part of `node:fs` that syncs a folder. */
interface SyncDisk {
  readonly promises: {
    open(path: string, flags: string): Promise<{ sync(): Promise<void>; close(): Promise<void> }>;
  };
}

/** Makes the names in a folder durable. */
export async function syncFolder(disk: SyncDisk, path: string): Promise<void> {
  const handle = await disk.promises.open(path, 'r');
  // A failure to close can lose nothing that the sync has not reported.
  await handle.sync().finally(() => Promise.allSettled([handle.close()]));
}

/** Makes the way to an absolute `path` durable. An earlier process may have made a parent, and died before it synced. */
export async function syncAncestors(disk: SyncDisk, path: string): Promise<void> {
  for (let child = path; dirname(child) !== child; child = dirname(child)) {
    await syncFolder(disk, dirname(child)).catch((error) => {
      if (!NOT_OURS.includes(error.code)) throw error;
    });
  }
}

/** Syncs a folder and those above it, which this or another server may have just made. */
export async function syncWayTo(folder: string): Promise<void> {
  await syncFolder(fs, folder);
  await syncAncestors(fs, resolve(folder));
}
