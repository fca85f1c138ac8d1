import fs from 'node:fs';
import { type FileHandle, mkdir, open, readFile, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReserveFile, syncFolder } from '@walship/base';
import { CoordError } from '../errors.js';
import { Reader, Writer } from '../protocol/jute.js';
import { damaged, decodeFile, encodeFile, encodeRecord } from './journal-file.js';

const FILE_NAME = 'coordinator.journal';
/** The file is rewritten once its transactions outweigh both this and its snapshot. */
const LOG_BYTES_MIN = 4 * 1024 * 1024;
const FULL_RETRY_MS = 100;

/** What a journal keeps. */
export interface Journaled {
  save(writer: Writer): void;
  load(reader: Reader): void;
  replay(reader: Reader): void;
}

/** One file: a snapshot and the transactions since. Those made during one sync share the next. */
export class Journal {
  readonly #path: string;
  readonly #state: Journaled;
  readonly #onFailure: (error: CoordError) => void;
  #file: FileHandle | undefined;
  #fileBytes = 0;
  #snapshotBytes = 0;
  #batch: { writer: Writer; callbacks: (() => void)[] } | undefined;
  /** Who waits for the batch that is on its way to the disk. */
  #syncing: (() => void)[] | undefined;
  #flushing: Promise<void> | undefined;
  #hasFailed = false;
  readonly #reserve: ReserveFile;
  /** False while it starts or stops, when a full disk is better reported than waited out. */
  #mayWait = false;

  constructor(folder: string, state: Journaled, onFailure: (error: CoordError) => void) {
    this.#path = join(folder, FILE_NAME);
    this.#reserve = new ReserveFile(folder, 'coordinator.reserve');
    this.#state = state;
    this.#onFailure = onFailure;
  }

  /** Loads the state, then writes it anew: that cuts a torn tail, and syncs what a killed process had not. */
  async recover(): Promise<void> {
    const file = await readFile(this.#path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    if (file) this.load(file);
    await this.#rewrite();
    await this.#reserve.refill();
    this.#mayWait = true;
  }

  /** Puts what a file's bytes hold into the state. */
  load(file: Buffer): void {
    let isSnapshot = true;
    for (const { payload, offset } of decodeFile(file, this.#path)) {
      try {
        const reader = new Reader(payload);
        if (isSnapshot) this.#state.load(reader);
        while (reader.remaining > 0) this.#state.replay(reader);
        isSnapshot = false;
      } catch (error) {
        throw damaged(this.#path, offset, error);
      }
    }
  }

  /** Where to write a transaction, at once, that has just been applied to the state. */
  append(): Writer {
    this.#batch ??= { writer: new Writer(), callbacks: [] };
    if (!this.#hasFailed) this.#flushing ??= this.#flush();
    return this.#batch.writer;
  }

  /** Calls back, in the order asked, once all that was appended so far is durable. Never after a failure. */
  whenDurable(callback: () => void): void {
    if (this.#hasFailed) return;
    const callbacks = this.#batch?.callbacks ?? this.#syncing;
    if (callbacks) callbacks.push(callback);
    else callback();
  }

  async close(): Promise<void> {
    this.#mayWait = false;
    // An empty last record lets a reader tell damage in the one before it from a torn write.
    if (this.#file) {
      await this.#flushing;
      this.append();
      await this.#flushing;
    }
    await this.#file?.close();
  }

  async #flush(): Promise<void> {
    // Requests that arrived together share the first sync too.
    await new Promise(setImmediate);
    while (this.#batch && !this.#hasFailed) {
      const { writer, callbacks } = this.#batch;
      this.#batch = undefined;
      this.#syncing = callbacks;
      try {
        await this.#write(writer.body());
      } catch (error) {
        // After a failed sync the kernel may have dropped the pages, and a retry could report success over the hole.
        this.#hasFailed = true;
        this.#onFailure(diskFailed(this.#path, error));
        break;
      }
      for (const callback of callbacks) callback();
      this.#syncing = undefined;
      if (this.#reserve.isRefillDue) await this.#reserve.refill();
    }
    this.#flushing = undefined;
  }

  async #write(transactions: Buffer): Promise<void> {
    const logBytes = this.#fileBytes - this.#snapshotBytes + transactions.length;
    // The state already holds these transactions and no later ones, so a snapshot can stand in for them.
    if (!this.#file || logBytes > Math.max(LOG_BYTES_MIN, this.#snapshotBytes)) return this.#rewrite();
    const record = encodeRecord(transactions, this.#fileBytes);
    await this.#writeAt(this.#file, record, this.#fileBytes);
    await this.#file.datasync();
    this.#fileBytes += record.length;
  }

  async #writeAt(file: FileHandle, bytes: Buffer, position: number): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      done += (await this.#withRoom(() => file.write(bytes, done, bytes.length - done, position + done))).bytesWritten;
    }
  }

  /** Repeats a step that found the disk full. Never a sync. */
  async #withRoom<T>(step: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (code !== 'ENOSPC' && code !== 'EDQUOT') throw error;
        if (await this.#reserve.release()) continue;
        if (!this.#mayWait) throw error;
        await sleep(FULL_RETRY_MS);
      }
    }
  }

  async #rewrite(): Promise<void> {
    const snapshot = new Writer();
    this.#state.save(snapshot);
    const content = encodeFile(snapshot.body());
    const draft = `${this.#path}.new`;
    await this.#file?.close();
    const file = await this.#withRoom(() => open(draft, 'w', 0o600));
    try {
      await this.#writeAt(file, content, 0);
      await file.datasync();
      await rename(draft, this.#path);
      await syncFolder(fs, dirname(this.#path));
    } catch (error) {
      await file.close();
      throw error;
    }
    this.#file = file;
    this.#fileBytes = this.#snapshotBytes = content.length;
  }
}

export function diskFailed(path: string, cause: unknown): CoordError {
  const message = `The coordinator cannot use ${path} (${(cause as Error).message}). Fix the disk or folder, then start it again.`;
  return new CoordError('DISK_FAILED', message, { path, cause });
}

/** Creates `folder` so that a power cut cannot take it away. */
export async function createFolder(folder: string): Promise<void> {
  const top = await mkdir(resolve(folder), { recursive: true, mode: 0o700 });
  if (!top) return;
  for (let made = resolve(folder); made !== dirname(top); made = dirname(made)) await syncFolder(fs, dirname(made));
}
