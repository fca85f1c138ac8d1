import { editEnd, NO_BYTES } from '@walship/cells';
import { Row } from './row.js';

/** Rows in key order, read as they are consumed. Nothing is sent until it is iterated, and each iteration starts anew. */
export class Scan implements AsyncIterable<Row> {
  readonly #open: () => AsyncGenerator<Buffer, void>;

  constructor(open: () => AsyncGenerator<Buffer, void>) {
    this.#open = open;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return new RowIterator(this.#open());
  }

  /** The rows as they arrive, a page at a time, which saves a promise for each row. */
  async *pages(): AsyncGenerator<Row[], void, undefined> {
    for await (const block of this.#open()) {
      const rows: Row[] = [];
      for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) rows.push(new Row(block, edit));
      yield rows;
    }
  }

  /** The pages as the servers sent them: cell blocks, none empty. */
  blocks(): AsyncGenerator<Buffer, void> {
    return this.#open();
  }

  async toArray(): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const page of this.pages()) for (const row of page) rows.push(row);
    return rows;
  }
}

/** Written out because an async generator costs several promises for each row. */
class RowIterator implements AsyncIterableIterator<Row> {
  readonly #blocks: AsyncGenerator<Buffer, void>;
  #block = NO_BYTES;
  #edit = 0;
  #loading: Promise<IteratorResult<Row>> | undefined;

  constructor(blocks: AsyncGenerator<Buffer, void>) {
    this.#blocks = blocks;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Row>> {
    if (this.#loading) return this.#loading.then(() => this.next());
    if (this.#edit < this.#block.length) return Promise.resolve(this.#take());
    this.#loading = this.#load();
    return this.#loading;
  }

  async return(): Promise<IteratorResult<Row>> {
    await this.#blocks.return();
    this.#block = NO_BYTES;
    return { done: true, value: undefined };
  }

  #take(): IteratorResult<Row> {
    const value = new Row(this.#block, this.#edit);
    this.#edit = editEnd(this.#block, this.#edit);
    return { done: false, value };
  }

  async #load(): Promise<IteratorResult<Row>> {
    try {
      const page = await this.#blocks.next();
      if (page.done) return page;
      this.#block = page.value;
      this.#edit = 0;
      return this.#take();
    } finally {
      this.#loading = undefined;
    }
  }
}
