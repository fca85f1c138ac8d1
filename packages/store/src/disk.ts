import { dirname } from 'node:path';

export interface DiskFile {
  readonly fd: number;
  read(buffer: Uint8Array, offset: number, length: number, position: number): Promise<{ bytesRead: number }>;
  datasync(): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** The part of `node:fs` that the store uses. */
export interface Disk {
  readonly promises: {
    open(path: string, flags: string, mode?: number): Promise<DiskFile>;
    unlink(path: string): Promise<void>;
    mkdir(path: string, options: { recursive: boolean; mode: number }): Promise<string | undefined>;
  };
  openSync(path: string, flags: string): number;
  closeSync(fd: number): void;
  fstatSync(fd: number): { readonly size: number };
  readSync(fd: number, buffer: Uint8Array, offset: number, length: number, position: number): number;
  writeSync(fd: number, buffer: Uint8Array, offset: number, length: number, position: number): number;
}

export async function syncFolder(disk: Disk, folder: string): Promise<void> {
  const handle = await disk.promises.open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

const NOT_OURS = new Set(['EACCES', 'EPERM', 'EINVAL', 'EROFS']);

/** Syncs every parent, since an earlier process may have made one and died before it synced. */
export async function syncParents(disk: Disk, folder: string): Promise<void> {
  const parent = dirname(folder);
  if (parent === folder) return;
  await syncFolder(disk, parent).catch((error) => {
    if (!NOT_OURS.has(error.code)) throw error;
  });
  await syncParents(disk, parent);
}
