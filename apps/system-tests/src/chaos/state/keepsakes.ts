/** The checker "nothing destroyed". */
import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Journal } from '../journal.js';
import { differences, type Fingerprint, fingerprint } from './files.js';
import type { Installation } from './installation.js';
import { TABLE } from './work.js';

const STRAY = 'stray';
const SET_ASIDE = 'damaged/';

export const DAMAGED_JOURNAL = /journal .* is damaged/;

export function isStray(name: string): boolean {
  return name.includes(STRAY) || name.includes('-57ea7000-');
}

/** The files that must outlast a fault's aftermath. */
export class Keepsakes {
  readonly #journal: Journal;
  readonly #kept = new Map<Installation, Fingerprint>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Adds files that nothing lists. Some are named as walship names its own. */
  async plantStrays(site: Installation): Promise<void> {
    const table = (await readdir(join(site.dataDir, 'data')).catch(() => [])).find((name) => name.startsWith(TABLE));
    const [region] = await site.db.admin.regions(TABLE);
    const names = [
      ...['.', 'data', 'manifest', 'WALs', 'oldWALs'].map((folder) => join(folder, `${STRAY}.txt`)),
      `data/${STRAY}-0123456789abcdef/${'0'.repeat(32)}-1-00000000-1.store`,
      ...(table ? [`data/${table}/${region.id}-1-57ea7000-1.store`, `data/${table}/${STRAY}/notes.txt`] : []),
      `oldWALs/${STRAY}%2C1%2C1000000000000.0000000001`,
    ];
    for (const name of names) {
      const path = join(site.dataDir, name);
      if (existsSync(path)) continue;
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, `Nothing lists ${name}.\n`);
    }
    await this.takeStock(site);
  }

  /** Call it after a fault, which may itself have taken some away. */
  async takeStock(site: Installation): Promise<void> {
    this.#kept.set(site, await fingerprint(site.dataDir, (name) => isStray(name) || name.startsWith(SET_ASIDE)));
  }

  /** Stray files, and those that were set aside earlier, are all as they were. */
  async checkStock(site: Installation): Promise<void> {
    const kept = this.#kept.get(site) ?? new Map();
    const now = await fingerprint(site.dataDir, (name) => kept.has(name));
    this.#journal.seen.add('kept files checked', kept.size);
    for (const name of differences(kept, now)) this.#violate(`The ${site.name}'s ${name} is gone or changed.`);
  }

  /** A coordinator that could start has written sessions into its own folder, which is no harm. */
  async checkRefusal(site: Installation, before: Fingerprint, refusal: string): Promise<void> {
    const isSpared = (name: string): boolean => name.startsWith('coordinator/') && !DAMAGED_JOURNAL.test(refusal);
    this.#journal.seen.add('refusals checked');
    for (const name of differences(before, await fingerprint(site.dataDir))) {
      if (!isSpared(name)) this.#violate(`The ${site.name} refused to start, and yet changed ${name}.`);
    }
  }

  /** A command may move logs and store files, but their bytes must remain somewhere in the folder. */
  async checkCommand(site: Installation, before: Fingerprint, command: string): Promise<void> {
    const hashes = new Set((await fingerprint(site.dataDir)).values());
    for (const [name, hash] of before) {
      if (!/^(WALs|oldWALs|data)\//.test(name) || hashes.has(hash)) continue;
      this.#violate(`walship ${command} destroyed the ${site.name}'s ${name}.`);
    }
  }

  /** The bytes of a damaged file that a command has given up are in `damaged/`. */
  async checkSetAside(site: Installation, name: string, hash: string): Promise<void> {
    const setAside = await fingerprint(site.dataDir, (each) => each.startsWith(SET_ASIDE));
    this.#journal.seen.add('files given up');
    if (![...setAside.values()].includes(hash)) this.#violate(`The ${site.name}'s ${name} is not in ${SET_ASIDE}.`);
  }

  #violate(message: string): void {
    this.#journal.violate('nothing destroyed', message);
  }
}
