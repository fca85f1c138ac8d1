/** Copies, compares and spoils the files of a folder. Names are relative to that folder. */
import { createHash } from 'node:crypto';
import { copyFile, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Random } from '@walship/testkit';

const SECTOR_BYTES = 512;

export const DAMAGES = ['bit flipped', 'cut short', 'zeroed'] as const;
export type Damage = (typeof DAMAGES)[number];

/** A hash of each file's bytes, by name. */
export type Fingerprint = ReadonlyMap<string, string>;

/** A running cluster deletes and renames files under whoever reads its folder. */
function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

export async function listFiles(folder: string, below = ''): Promise<string[]> {
  const entries = (await readdir(join(folder, below), { withFileTypes: true }).catch(unlessGone)) ?? [];
  const names: string[] = [];
  for (const entry of entries) {
    const name = join(below, entry.name);
    if (entry.isDirectory()) names.push(...(await listFiles(folder, name)));
    else if (entry.isFile()) names.push(name);
  }
  return names.sort();
}

export async function fingerprint(
  folder: string,
  isWanted: (name: string) => boolean = () => true,
): Promise<Fingerprint> {
  const hashes = new Map<string, string>();
  for (const name of (await listFiles(folder)).filter(isWanted)) {
    const bytes = await readFile(join(folder, name)).catch(unlessGone);
    if (bytes) hashes.set(name, createHash('sha1').update(bytes).digest('hex'));
  }
  return hashes;
}

/** The files that only one side has, or that differ. */
export function differences(a: Fingerprint, b: Fingerprint): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((name) => a.get(name) !== b.get(name));
}

export async function copyInto(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await copyFile(from, to).catch(unlessGone);
}

/** One file after another, as `cp -r` does, so a copy of a running cluster is of no single moment. */
export async function copyFolder(from: string, to: string, below = ''): Promise<void> {
  const entries = await readdir(join(from, below), { withFileTypes: true }).catch(unlessGone);
  if (entries) await mkdir(join(to, below), { recursive: true, mode: 0o700 });
  for (const entry of entries ?? []) {
    const name = join(below, entry.name);
    if (entry.isDirectory()) await copyFolder(from, to, name);
    else if (entry.isFile()) await copyInto(join(from, name), join(to, name));
  }
}

/** Replaces the entries of `folder` that `isPart` picks with those of `copy`, or with nothing. */
export async function replaceEntries(
  folder: string,
  copy: string | undefined,
  isPart: (entry: string) => boolean,
): Promise<void> {
  for (const entry of (await readdir(folder)).filter(isPart)) await rm(join(folder, entry), { recursive: true });
  if (copy === undefined) return;
  for (const entry of await readdir(copy, { withFileTypes: true })) {
    if (!isPart(entry.name)) continue;
    if (entry.isDirectory()) await copyFolder(copy, folder, entry.name);
    else await copyInto(join(copy, entry.name), join(folder, entry.name));
  }
}

/** Gives `folder` the contents of `copy`, or none, nearly at once, as mounting another volume there would. */
export async function swapFolder(folder: string, copy: string | undefined): Promise<void> {
  const [next, last] = [`${folder}.next`, `${folder}.last`];
  await mkdir(next, { mode: 0o700 });
  if (copy !== undefined) await copyFolder(copy, next);
  await rename(folder, last);
  await rename(next, folder);
  await rm(last, { recursive: true, maxRetries: 5 });
}

/** Says what it did. The end of a file is hit more often, since damage there is the hardest to tell from a crash. */
export async function damageFile(path: string, damage: Damage, random: Random): Promise<string> {
  let bytes = await readFile(path);
  // Damage to room that was only set aside would prove nothing.
  const used = bytes.findLastIndex((byte) => byte !== 0) + 1;
  const at = random.chance(0.3) ? used - 1 - random.below(Math.min(used, SECTOR_BYTES)) : random.below(used);
  const from = damage !== 'bit flipped' && random.chance(0.15) ? 0 : Math.max(0, at);
  if (damage === 'bit flipped') bytes[from] ^= 1 << random.below(8);
  else if (damage === 'cut short') bytes = bytes.subarray(0, from);
  else bytes.fill(0, from, random.chance(0.5) ? bytes.length : Math.min(bytes.length, from + SECTOR_BYTES));
  await writeFile(path, bytes);
  return `${damage} at byte ${from} of ${used}`;
}
