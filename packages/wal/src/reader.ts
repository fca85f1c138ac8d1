import { corrupt, missing, WalError } from './errors.js';
import { CONTINUES, FRAME_HEADER_BYTES, frameOffset } from './format.js';
import { InputFile, type Run } from './input-file.js';
import { type Layout, logFileName } from './layout.js';
import { comparePositions, type LogPosition } from './position.js';

export interface LogBatch {
  /** All from the file `end.file`. They may be shared with other readers, so leave them unchanged. */
  readonly records: Buffer[];
  readonly end: LogPosition;
}

/** Where a batch's record begins, from which a reader would give it and those after it. */
export function positionBefore({ records, end }: LogBatch, index: number): LogPosition {
  let { offset } = end;
  for (let later = index; later < records.length; later++) offset -= FRAME_HEADER_BYTES + records[later].length;
  return { file: end.file, offset };
}

export interface LogReader {
  readonly position: LogPosition;
  /**
   * The next records: at least one if there is one, and about `bytesMax` at most. A batch with none moves the position
   * into a new file. `undefined` is the end of the log. After an error or an abort the position is unchanged, and the
   * call may be repeated. Make one call at a time.
   */
  next(bytesMax: number, signal?: AbortSignal): Promise<LogBatch | undefined>;
  /** A `next` that is waiting rejects with `WAL_CLOSED`. */
  close(): Promise<void>;
}

/** What a reader knows of a log besides its files. */
export interface LogSource {
  /** How far the log may be read. */
  readonly end: LogPosition;
  /** Whether `end` can still move. Throws if the log has failed. */
  mayGrow(): boolean;
  readMemory?(from: LogPosition, bytesMax: number): LogBatch | undefined;
  /** Has `wake` called whenever the above change, until the returned function is called. */
  subscribe?(wake: () => void): () => void;
}

export class Reader implements LogReader {
  readonly #layout: Layout;
  readonly #owner: string;
  readonly #source: LogSource;
  readonly #unsubscribe: (() => void) | undefined;
  #position: LogPosition;
  #input: InputFile | undefined;
  #wake: (() => void) | undefined;
  /** The last signal waited under. Its listener stays between waits, which is cheaper than one for each. */
  #signal: AbortSignal | undefined;
  #isBusy = false;
  #isClosed = false;

  constructor(layout: Layout, owner: string, from: LogPosition, source: LogSource) {
    this.#layout = layout;
    this.#owner = owner;
    this.#position = from;
    this.#source = source;
    this.#unsubscribe = source.subscribe?.(this.#onChange);
  }

  get position(): LogPosition {
    return this.#position;
  }

  async next(bytesMax: number, signal?: AbortSignal): Promise<LogBatch | undefined> {
    if (this.#isBusy) throw new WalError('WAL_INVALID', 'This log reader is busy; await each next() before another.');
    this.#isBusy = true;
    try {
      this.#throwIfStopped(signal);
      while (comparePositions(this.#position, this.#source.end) >= 0) {
        if (!this.#source.mayGrow()) return undefined;
        await this.#change(signal);
        this.#throwIfStopped(signal);
      }
      let batch = this.#source.readMemory?.(this.#position, bytesMax);
      // An open handle would keep a deleted file's space in use for as long as memory serves.
      if (batch) void this.#closeInput();
      else batch = await this.#readFiles(bytesMax, this.#source.end);
      this.#throwIfStopped(signal);
      this.#position = batch.end;
      return batch;
    } finally {
      this.#isBusy = false;
      if (this.#isClosed) await this.#closeInput();
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#unsubscribe?.();
    this.#listenTo(undefined);
    this.#onChange();
    if (!this.#isBusy) await this.#closeInput();
  }

  #throwIfStopped(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    if (this.#isClosed)
      throw new WalError('WAL_CLOSED', `This reader of ${this.#owner}'s log is closed; open another.`);
  }

  #change(signal: AbortSignal | undefined): Promise<void> {
    this.#listenTo(signal);
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #listenTo(signal: AbortSignal | undefined): void {
    if (signal === this.#signal) return;
    this.#signal?.removeEventListener('abort', this.#onChange);
    signal?.addEventListener('abort', this.#onChange);
    this.#signal = signal;
  }

  readonly #onChange = (): void => {
    this.#wake?.();
    this.#wake = undefined;
  };

  async #readFiles(bytesMax: number, until: LogPosition): Promise<LogBatch> {
    let position = this.#position;
    while (comparePositions(position, until) < 0) {
      const { file } = position;
      const limit = file === until.file ? until.offset : undefined;
      const read = (): Promise<Run> => this.#readRun(position, bytesMax, limit);
      // A handle goes stale when another host moves the file, and opening it again also refreshes cached content.
      const { records, end } = await read().catch(read);
      if (records.length > 0) return { records, end: { file, offset: end } };
      position = { file: file + 1, offset: 0 };
    }
    await this.#closeInput();
    return { records: [], end: until };
  }

  /** At least one record, or none at the trailer that leads to the next file. */
  async #readRun({ file, offset }: LogPosition, bytesMax: number, limit: number | undefined): Promise<Run> {
    try {
      if (this.#input?.file !== file) {
        await this.#closeInput();
        this.#input = await InputFile.open(this.#layout, this.#owner, file);
      }
      const input = this.#input;
      if (!input) throw missing(logFileName(this.#owner, file));
      if (!input.header) throw corrupt(input.name, 0);
      const run = await input.readRun(frameOffset(offset), bytesMax, limit);
      const leadsOn = limit === undefined && run.trailer === CONTINUES;
      if (run.records.length === 0 && !leadsOn) throw corrupt(input.name, run.end);
      return run;
    } catch (error) {
      await this.#closeInput();
      throw error;
    }
  }

  #closeInput(): Promise<void> | undefined {
    const input = this.#input;
    this.#input = undefined;
    return input?.close();
  }
}
