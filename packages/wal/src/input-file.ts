import { type DiskFile, readFully, release } from './disk.js';
import { corrupt } from './errors.js';
import {
  claimedFrameBytes,
  decodeFileHeader,
  FILE_HEADER_BYTES,
  type FileHeader,
  FRAME_HEADER_BYTES,
  frameKind,
  frameUnsyncedBytes,
  isFrameIntact,
  RECORD,
  type Trailer,
} from './format.js';
import { type Layout, type LogFileId, logFileName } from './layout.js';

const READ_BYTES_MAX = 16 * 1024 * 1024;
const SCAN_BYTES = 1024 * 1024;

/** Consecutive intact records, the byte after them, and the trailer there if it was reached. */
export interface Run {
  readonly records: Buffer[];
  readonly end: number;
  readonly trailer?: Trailer;
}

/** One log file, open for reading. Its length is only ever learnt by reading, since `stat` may be stale. */
export class InputFile {
  readonly file: number;
  readonly name: string;
  /** `undefined` in a file whose writer did not get as far as syncing the header. */
  readonly header: FileHeader | undefined;
  /** Whether anything follows the header. */
  readonly hasBody: boolean;
  readonly #handle: DiskFile;

  private constructor(handle: DiskFile, owner: string, file: number, start: Buffer) {
    this.#handle = handle;
    this.file = file;
    this.name = logFileName(owner, file);
    this.header = decodeFileHeader(this.name, start);
    this.hasBody = start.length > FILE_HEADER_BYTES;
    // Nothing follows a header until it is synced.
    if (this.hasBody && !this.header) throw corrupt(this.name, 0);
  }

  static async open(layout: Layout, owner: string, file: number): Promise<InputFile | undefined> {
    const handle = await layout.find(owner, file);
    return handle && InputFile.from(handle, { owner, file });
  }

  /** Takes over the handle. */
  static async from(handle: DiskFile, { owner, file }: LogFileId): Promise<InputFile> {
    try {
      return new InputFile(handle, owner, file, await readFully(handle, 0, FILE_HEADER_BYTES + 1));
    } catch (error) {
      await release(handle);
      throw error;
    }
  }

  /** Opens a file for the length of `work`. */
  static async with<T>(
    layout: Layout,
    owner: string,
    file: number,
    work: (input: InputFile | undefined) => T | Promise<T>,
  ): Promise<T> {
    const input = await InputFile.open(layout, owner, file);
    try {
      return await work(input);
    } finally {
      await input?.close();
    }
  }

  /** The frames within `bytesMax` of `start`, or the first alone if it is larger. None reaches past `limit`. */
  async readRun(start: number, bytesMax: number, limit = Number.POSITIVE_INFINITY): Promise<Run> {
    const records: Buffer[] = [];
    if (!this.header) return { records, end: start };
    const { salt } = this.header;
    const wanted = Math.min(Math.max(Math.floor(bytesMax), FRAME_HEADER_BYTES), READ_BYTES_MAX, limit - start);
    let bytes = await readFully(this.#handle, start, Math.max(wanted, 0));
    const firstBytes = claimedFrameBytes(bytes, 0, salt, start);
    if (firstBytes > bytes.length && start + firstBytes <= limit) {
      bytes = await readFully(this.#handle, start, firstBytes);
    }
    for (let at = 0; ; ) {
      const frameBytes = claimedFrameBytes(bytes, at, salt, start + at);
      if (frameBytes === 0 || !isFrameIntact(bytes, at, frameBytes, salt)) return { records, end: start + at };
      const kind = frameKind(bytes, at);
      if (kind !== RECORD) return { records, end: start + at, trailer: kind as Trailer };
      records.push(bytes.subarray(at + FRAME_HEADER_BYTES, at + frameBytes));
      at += frameBytes;
    }
  }

  /** Passes over every intact record from `start` on. */
  async skipRecords(start: number): Promise<Omit<Run, 'records'>> {
    let run = await this.readRun(start, SCAN_BYTES);
    while (run.records.length > 0 && !run.trailer) run = await this.readRun(run.end, SCAN_BYTES);
    return run;
  }

  /** Whether some intact frame further on was written after the byte at `offset` had been synced. */
  async provesSynced(offset: number): Promise<boolean> {
    return (await this.#findFrame(offset, (groupStart) => groupStart > offset)) !== undefined;
  }

  /** Where the first intact frame past `offset` starts. */
  nextIntactFrame(offset: number): Promise<number | undefined> {
    return this.#findFrame(offset, () => true);
  }

  /** Whether anything but padding lies at or after `offset`. */
  async hasBytesFrom(offset: number): Promise<boolean> {
    for (let start = offset; ; start += SCAN_BYTES) {
      const bytes = await readFully(this.#handle, start, SCAN_BYTES);
      if (!bytes.equals(Buffer.alloc(bytes.length))) return true;
      if (bytes.length < SCAN_BYTES) return false;
    }
  }

  sync(): Promise<void> {
    return this.#handle.datasync();
  }

  close(): Promise<void> {
    return release(this.#handle);
  }

  async #findFrame(offset: number, isWanted: (groupStart: number) => boolean): Promise<number | undefined> {
    if (!this.header) return undefined;
    const { salt } = this.header;
    for (let start = offset + 1; ; start += SCAN_BYTES) {
      const bytes = await readFully(this.#handle, start, SCAN_BYTES + FRAME_HEADER_BYTES - 1);
      for (let at = 0; at + FRAME_HEADER_BYTES <= bytes.length; at++) {
        const frameBytes = claimedFrameBytes(bytes, at, salt, start + at);
        if (frameBytes === 0 || !isWanted(start + at - frameUnsyncedBytes(bytes, at))) continue;
        if (isFrameIntact(await readFully(this.#handle, start + at, frameBytes), 0, frameBytes, salt))
          return start + at;
      }
      if (bytes.length <= SCAN_BYTES) return undefined;
    }
  }
}
