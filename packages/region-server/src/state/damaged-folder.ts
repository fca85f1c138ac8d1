import { copyFile, link, mkdir, open, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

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
  const kept = join(folder, basename(path));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // Not every filesystem has hard links. A copy that a kill cut short is written again.
  await link(path, kept).catch(async ({ code }) => {
    if (code !== 'EEXIST' || (await stat(kept)).ino !== (await stat(path)).ino) await copyFile(path, kept);
  });
  for (const each of [kept, folder, dirname(folder), dataDir]) {
    const handle = await open(each, 'r');
    await handle.sync().finally(() => handle.close());
  }
  return kept;
}

function unless(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
    return undefined;
  };
}
