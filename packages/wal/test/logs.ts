import { dirname } from 'node:path';
import { FaultyDisk } from '@walship/testkit';
import { LogFolder, type LogPosition, type LogReader, type LogWriter, logFileName } from '../src/index.js';

export const OWNER = 'host,16020,1';
export const START = { file: 1, offset: 0 };

export function folderOn(disk: FaultyDisk) {
  return new LogFolder({ root: '/srv/data', disk });
}

export function pathOf(file: number, place = `WALs/${OWNER}`) {
  return `/srv/data/${place}/${logFileName(OWNER, file)}`;
}

export async function newLog(options?: Parameters<LogFolder['create']>[1]) {
  const disk = new FaultyDisk();
  const folder = folderOn(disk);
  // Some tests leave a sync hanging for good, which must not fail a later test on a slow machine.
  return { disk, folder, writer: await folder.create(OWNER, { syncTimeoutMs: 3_600_000, ...options }) };
}

export function append(writer: LogWriter, text: string) {
  return writer.append([Buffer.from(text)]);
}

/** Adds to `texts` as it goes, so that they are known even if reading fails. */
export async function readAll(reader: LogReader, bytesMax = 4096, texts: string[] = []) {
  try {
    for (let batch = await reader.next(bytesMax); batch; batch = await reader.next(bytesMax)) {
      texts.push(...batch.records.map(String));
    }
    return texts;
  } finally {
    await reader.close();
  }
}

export async function nextTexts(reader: LogReader, bytesMax = 4096) {
  return (await reader.next(bytesMax))?.records.map(String);
}

/** What a successor gets from a log. */
export async function recover(disk: FaultyDisk, seal?: LogPosition) {
  const folder = folderOn(disk);
  return readAll(folder.read(OWNER, START, seal ?? (await folder.seal(OWNER, 1))));
}

/** A copy of the disk, with one file changed. */
export async function withFile(disk: FaultyDisk, path: string, change: (bytes: Buffer) => Buffer) {
  const copy = disk.afterCrash();
  await copy.promises.mkdir(dirname(path), { recursive: true });
  await copy.promises.writeFile(path, change(await copy.promises.readFile(path).catch(() => Buffer.alloc(0))));
  return copy;
}

export const cutAt = (length: number) => (bytes: Buffer) => bytes.subarray(0, length);

export const flipAt = (offset: number) => (bytes: Buffer) => {
  bytes[offset] ^= 0x40;
  return bytes;
};
