import fs from 'node:fs';
import { copyFile, link, mkdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { syncFolder } from '@walship/base';

/** What has been given up for damage is kept here, until an operator deletes it. */
export function damagedFolder(dataDir: string): string {
  return join(dataDir, 'damaged');
}

/**
 * Gives a file a second name, durably, in `damaged/<the name of its folder>/`. It then outlives the deletion of its
 * first, while a split's other daughter can go on using it. Gives the new path, or undefined if the file is missing.
 */
export async function keepDamaged(dataDir: string, path: string): Promise<string | undefined> {
  if (!(await stat(path).catch(unless('ENOENT')))) return undefined;
  const folder = join(damagedFolder(dataDir), basename(dirname(path)));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  let kept = join(folder, basename(path));
  // A file that was put back from a copy can be damaged again.
  for (let count = 2; !(await isKeptAs(path, kept)); count++) kept = join(folder, `${basename(path)}.${count}`);
  for (const each of [kept, folder, dirname(folder), dataDir]) await syncFolder(fs, each);
  return kept;
}

/** False if another file has that name. */
async function isKeptAs(path: string, kept: string): Promise<boolean> {
  const taken = await stat(kept).catch(unless('ENOENT'));
  if (taken) return taken.ino === (await stat(path)).ino;
  // Not every filesystem has hard links.
  return link(path, kept).then(
    () => true,
    ({ code }) => (code === 'EEXIST' ? isKeptAs(path, kept) : copyFile(path, kept).then(() => true)),
  );
}

function unless(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
    return undefined;
  };
}
