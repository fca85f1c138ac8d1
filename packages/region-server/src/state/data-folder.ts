/** Store files lie in `data/<table>-<incarnation>/<region>-<epoch>-…`, named for the opening that wrote them. */
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { TableSchema } from '@walship/wire-protocol';

/** The part of `node:fs` that lists, reads and deletes whole files. */
export interface FolderDisk {
  readonly promises: {
    readdir(path: string): Promise<string[]>;
    readFile(path: string): Promise<Buffer>;
    rm(path: string, options: { recursive: boolean; force: boolean }): Promise<void>;
  };
}

/** An absent folder is empty. */
export function listFolder(disk: FolderDisk, folder: string): Promise<string[]> {
  return disk.promises.readdir(folder).catch((error) => (error.code === 'ENOENT' ? [] : Promise.reject(error)));
}

export function tablesFolder(dataDir: string): string {
  return join(dataDir, 'data');
}

/** The namespace is left out, since both together could pass the length of a file name. */
export function tableFolderName({ name, incarnation }: TableSchema): string {
  return `${name.slice(name.indexOf(':') + 1)}-${incarnation}`;
}

export function isTableFolderName(name: string): boolean {
  return /-[0-9a-f]{16}$/.test(name);
}

/** New at each call, since an opening that failed is tried again at the same epoch. */
export function newStoreFilePrefix(region: string, epoch: number): string {
  return `${region}-${epoch}-${randomBytes(4).toString('hex')}`;
}

export function storeFileWriter(name: string): { readonly region: string; readonly epoch: number } | undefined {
  const match = /^([0-9a-f]{32})-(\d+)-/.exec(name);
  return match ? { region: match[1], epoch: Number(match[2]) } : undefined;
}
