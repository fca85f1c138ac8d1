import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { syncFolder } from '@walship/base';
import { type Disk, type DiskFile, isLocal, release, writeFully } from './disk.js';
import {
  encodeFileHeader,
  encodeGroup,
  encodeTrailer,
  FILE_HEADER_BYTES,
  type RecordParts,
  type Trailer,
} from './format.js';
import type { WaitForSpace } from './full-disk.js';
import { type Layout, logFileName } from './layout.js';

// A sync that grows the file must also write its metadata, which is much of the cost of a small one.
// So a small group that grows the file lays down zeros for its successors to overwrite.
const ZEROS = Buffer.alloc(256 * 1024);
const SMALL_GROUP_BYTES = 16 * 1024;

// On a fast local disk, waking a pool thread and being woken by it takes about as long as the sync does.
// So a small group is synced on the event loop, for as long as the last sync was this quick. A group of many records
// shows that the loop has other callers to serve meanwhile.
const INLINE_RECORDS_MAX = 16;
const INLINE_SYNC_MS_MAX = 0.5;

/** One log file, open for writing. Each method resolves once its bytes are synced, and they must not overlap. */
export class OutputFile {
  readonly file: number;
  readonly #name: string;
  readonly #disk: Disk;
  readonly #handle: DiskFile;
  readonly #rollBytes: number;
  readonly #salt = randomInt(2 ** 32);
  #waitForSpace!: WaitForSpace;
  #bytesBefore = 0;
  #offset = 0;
  #length = 0;
  #isLocal = false;
  #lastSyncMs = Number.POSITIVE_INFINITY;

  private constructor(disk: Disk, handle: DiskFile, name: string, file: number, rollBytes: number) {
    this.#disk = disk;
    this.#handle = handle;
    this.#name = name;
    this.file = file;
    this.#rollBytes = rollBytes;
  }

  /** Creates the file, empty and durable. Fails if the owner's folder has been renamed away. */
  static async create(
    layout: Layout,
    owner: string,
    file: number,
    rollBytes: number,
    waitForSpace: WaitForSpace,
  ): Promise<OutputFile> {
    const name = logFileName(owner, file);
    let handle: DiskFile | undefined;
    while (!handle) {
      handle = await layout.disk.promises
        .open(join(layout.live(owner), name), 'wx', 0o600)
        .catch((error) => waitForSpace(error).then(() => undefined));
    }
    try {
      await handle.sync();
      await syncFolder(layout.disk, layout.live(owner));
    } catch (error) {
      await release(handle);
      throw error;
    }
    const output = new OutputFile(layout.disk, handle, name, file, rollBytes);
    output.#waitForSpace = waitForSpace;
    output.#isLocal = await isLocal(layout.disk, layout.live(owner));
    return output;
  }

  /** Where the next frame goes. */
  get offset(): number {
    return this.#offset;
  }

  get isFull(): boolean {
    return this.#offset >= this.#rollBytes;
  }

  /** Writes the header. `previous` must have taken its last record. */
  async begin(previous?: OutputFile): Promise<void> {
    if (previous) this.#bytesBefore = previous.#bytesBefore + previous.#offset - FILE_HEADER_BYTES;
    await this.#commit(
      [encodeFileHeader(this.#name, { salt: this.#salt, bytesBefore: this.#bytesBefore })],
      FILE_HEADER_BYTES,
    );
    this.#offset = FILE_HEADER_BYTES;
  }

  /** The frames for the next `append`. */
  encode(records: readonly RecordParts[], isJoined: boolean): Uint8Array[] {
    return encodeGroup(this.#salt, this.#offset, records, isJoined);
  }

  async append(frames: Uint8Array[], frameBytes: number, records: number): Promise<void> {
    const end = this.#offset + frameBytes;
    const wantsZeros = end > this.#length && frameBytes <= SMALL_GROUP_BYTES;
    const zeroBytes = wantsZeros ? Math.max(0, Math.min(ZEROS.length, this.#rollBytes - end)) : 0;
    const buffers = zeroBytes > 0 ? [...frames, ZEROS.subarray(0, zeroBytes)] : frames;
    await this.#commit(buffers, frameBytes + zeroBytes, records);
    this.#offset = end;
  }

  async finish(kind: Trailer): Promise<void> {
    const trailer = encodeTrailer(this.#salt, this.#offset, kind);
    await this.#commit([trailer], trailer.length);
  }

  close(): Promise<void> {
    return release(this.#handle);
  }

  async #commit(buffers: Uint8Array[], length: number, records = 0): Promise<void> {
    // The write only reaches the page cache, which takes less time than a trip through the thread pool.
    for (;;) {
      try {
        writeFully(this.#disk, this.#handle.fd, buffers, length, this.#offset);
        break;
      } catch (error) {
        // The same bytes go to the same place, so until then the file only has a torn tail.
        await this.#waitForSpace(error);
      }
    }
    this.#length = Math.max(this.#length, this.#offset + length);
    const startMs = performance.now();
    const isSmall = length <= SMALL_GROUP_BYTES && records <= INLINE_RECORDS_MAX;
    const isQuick = this.#isLocal && isSmall && this.#lastSyncMs <= INLINE_SYNC_MS_MAX;
    if (isQuick && this.#disk.fdatasyncSync) this.#disk.fdatasyncSync(this.#handle.fd);
    else await this.#handle.datasync();
    this.#lastSyncMs = performance.now() - startMs;
  }
}
