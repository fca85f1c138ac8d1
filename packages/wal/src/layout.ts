import { join, resolve } from 'node:path';
import { syncAncestors, syncFolder } from '@walship/base';
import { type Disk, type DiskFile, GONE, tolerating } from './disk.js';
import { WalError } from './errors.js';

const FENCED_SUFFIX = '-splitting';

export interface LogFileId {
  readonly owner: string;
  readonly file: number;
}

export function logFileName(owner: string, file: number): string {
  return `${encodeURIComponent(owner)}.${String(file).padStart(10, '0')}`;
}

/** The inverse of `logFileName`; `undefined` for any name that it would not have made. */
export function parseLogFileName(name: string): LogFileId | undefined {
  const match = /^(.+)\.(\d{10})$/.exec(name);
  if (!match) return undefined;
  try {
    const id = { owner: decodeURIComponent(match[1]), file: Number(match[2]) };
    return logFileName(id.owner, id.file) === name ? id : undefined;
  } catch {
    return undefined;
  }
}

/** Where log files are kept under one root. */
export class Layout {
  readonly disk: Disk;
  readonly logs: string;
  readonly archive: string;
  #isCreated = false;

  constructor(disk: Disk, root: string) {
    this.disk = disk;
    this.logs = resolve(root, 'WALs');
    this.archive = resolve(root, 'oldWALs');
  }

  live(owner: string): string {
    if (/^$|^\.|[/\0]/.test(owner) || owner.endsWith(FENCED_SUFFIX)) {
      const rule = `use a folder name that neither starts with a dot nor ends in ${FENCED_SUFFIX}`;
      throw new WalError('WAL_INVALID', `${JSON.stringify(owner)} cannot own a log; ${rule}.`);
    }
    return join(this.logs, owner);
  }

  fenced(owner: string): string {
    return this.live(owner) + FENCED_SUFFIX;
  }

  /** In the order in which a file moves, so that a search cannot miss one that moves meanwhile. */
  places(owner: string): string[] {
    return [this.live(owner), this.fenced(owner), this.archive];
  }

  async createTopFolders(): Promise<void> {
    if (this.#isCreated) return;
    for (const path of [this.logs, this.archive])
      await this.disk.promises.mkdir(path, { recursive: true, mode: 0o700 });
    await syncAncestors(this.disk, this.logs);
    this.#isCreated = true;
  }

  /** Opens a file for reading, wherever it is. */
  async find(owner: string, file: number): Promise<DiskFile | undefined> {
    for (const place of this.places(owner)) {
      const handle = await tolerating(GONE, this.disk.promises.open(join(place, logFileName(owner, file)), 'r'));
      if (handle) return handle;
    }
    return undefined;
  }

  /** The log files in one folder, each owner's in order. */
  async list(folder: string): Promise<LogFileId[]> {
    return (await this.#names(folder)).flatMap((name) => parseLogFileName(name) ?? []);
  }

  async owners(): Promise<string[]> {
    const names = (await this.#names(this.logs)).filter((name) => !name.startsWith('.'));
    return [
      ...new Set(names.map((name) => (name.endsWith(FENCED_SUFFIX) ? name.slice(0, -FENCED_SUFFIX.length) : name))),
    ];
  }

  /** Syncs a folder that another process may have moved or removed. */
  async syncIfPresent(folder: string): Promise<void> {
    await tolerating(GONE, syncFolder(this.disk, folder));
  }

  async #names(folder: string): Promise<string[]> {
    // A stray file among the owners' folders holds no logs.
    return ((await tolerating([...GONE, 'ENOTDIR'], this.disk.promises.readdir(folder))) ?? []).sort();
  }
}
