import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { GONE, tolerating } from './disk.js';
import { corrupt, WalError } from './errors.js';
import { CONTINUES, FILE_HEADER_BYTES, FRAME_HEADER_BYTES } from './format.js';
import { InputFile } from './input-file.js';
import { type LogFileId, logFileName, parseLogFileName } from './layout.js';

const READ_BYTES = 1024 * 1024;

/** A record, or last of all how the file ends. `offset` is the byte at which its frame starts. */
export type LogFileEntry =
  | { readonly offset: number; readonly record: Buffer }
  /** `open` has no trailer, and `torn` has part of a write that nothing shows to have been synced. */
  | { readonly offset: number; readonly end: 'rolled' | 'closed' | 'open' | 'torn' };

/** Goes through one file, wherever it lies, and changes nothing. At damage it throws `WAL_CORRUPT`. */
export async function* inspectLogFile(path: string): AsyncGenerator<LogFileEntry> {
  const id = parseLogFileName(basename(path));
  if (!id) {
    const message = `${path} is not named as a log file; a copy must keep its name, which the checksum covers.`;
    throw new WalError('WAL_INVALID', message);
  }
  // Evidence of syncs is gathered before the bytes are read, or a live writer's progress would look like damage.
  const hasSuccessor = await isFollowed(dirname(path), id);
  const input = await InputFile.from(await fs.promises.open(path, 'r'), id);
  try {
    let offset = input.header ? FILE_HEADER_BYTES : 0;
    for (let isProven = hasSuccessor, hasLookedAgain = false, isTorn = false; ; ) {
      const { records, trailer } = await input.readRun(offset, READ_BYTES);
      for (const record of records) {
        yield { offset, record };
        offset += FRAME_HEADER_BYTES + record.length;
      }
      if (trailer) return yield { offset, end: trailer === CONTINUES ? 'rolled' : 'closed' };
      if (records.length > 0) hasLookedAgain = false;
      else if (!hasLookedAgain) {
        isTorn = await input.hasBytesFrom(offset);
        isProven = hasSuccessor || (isTorn && (await input.provesSynced(offset)));
        hasLookedAgain = true;
      } else if (isProven) throw corrupt(input.name, offset);
      else return yield { offset, end: isTorn ? 'torn' : 'open' };
    }
  } finally {
    await input.close();
  }
}

/** The next file gets a body only after this one's trailer is synced. */
async function isFollowed(folder: string, { owner, file }: LogFileId): Promise<boolean> {
  const next = await tolerating(GONE, fs.promises.stat(join(folder, logFileName(owner, file + 1))));
  return (next?.size ?? 0) > FILE_HEADER_BYTES;
}
