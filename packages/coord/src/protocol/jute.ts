import { CoordError } from '../errors.js';

// Jute is ZooKeeper's serialization: big-endian integers, and a 32-bit length before bytes, strings and lists.

const NO_SESSION = '0000000000000000';

/** Builds one frame. */
export class Writer {
  #buffer = Buffer.allocUnsafe(128);
  #end = 4;

  /** Bytes written so far. */
  get size(): number {
    return this.#end - 4;
  }

  int(value: number): this {
    const at = this.#claim(4);
    this.#buffer.writeInt32BE(value | 0, at);
    return this;
  }

  long(value: number): this {
    return this.int(Math.floor(value / 2 ** 32)).int(value);
  }

  bool(value: boolean): this {
    const at = this.#claim(1);
    this.#buffer[at] = value ? 1 : 0;
    return this;
  }

  /** Session ids use all 64 bits, so they are kept as 16 hex digits, and as '' for none. */
  sessionId(id: string): this {
    const at = this.#claim(8);
    this.#buffer.write(id || NO_SESSION, at, 8, 'hex');
    return this;
  }

  bytes(value: Uint8Array): this {
    const at = this.int(value.length).#claim(value.length);
    this.#buffer.set(value, at);
    return this;
  }

  string(value: string): this {
    const size = Buffer.byteLength(value);
    const at = this.int(size).#claim(size);
    this.#buffer.write(value, at);
    return this;
  }

  strings(values: readonly string[]): this {
    this.int(values.length);
    for (const value of values) this.string(value);
    return this;
  }

  /** What was written, without a length. */
  body(): Buffer {
    return this.#buffer.subarray(4, this.#end);
  }

  /** What was written, after its length. */
  frame(): Buffer {
    this.#buffer.writeInt32BE(this.size, 0);
    return this.#buffer.subarray(0, this.#end);
  }

  #claim(size: number): number {
    const at = this.#end;
    this.#end += size;
    if (this.#end > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.#end + 128, this.#buffer.length * 2));
      this.#buffer.copy(larger, 0, 0, at);
      this.#buffer = larger;
    }
    return at;
  }
}

/** Reads one frame's body. Reading past its end throws `MALFORMED`. */
export class Reader {
  readonly #buffer: Buffer;
  #at = 0;

  constructor(buffer: Buffer) {
    this.#buffer = buffer;
  }

  get remaining(): number {
    return this.#buffer.length - this.#at;
  }

  int(): number {
    return this.#buffer.readInt32BE(this.#take(4));
  }

  long(): number {
    return this.int() * 2 ** 32 + (this.int() >>> 0);
  }

  bool(): boolean {
    return this.#buffer[this.#take(1)] !== 0;
  }

  sessionId(): string {
    const id = this.#buffer.toString('hex', this.#take(8), this.#at);
    return id === NO_SESSION ? '' : id;
  }

  /** A copy outside Node's buffer pool, so that keeping it pins no other memory. */
  bytes(): Buffer {
    const start = this.#take(this.#length());
    const copy = Buffer.alloc(this.#at - start);
    this.#buffer.copy(copy, 0, start, this.#at);
    return copy;
  }

  string(): string {
    return this.#buffer.toString('utf8', this.#take(this.#length()), this.#at);
  }

  list<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let left = this.#length(); left > 0; left--) items.push(readItem());
    return items;
  }

  strings(): string[] {
    return this.list(() => this.string());
  }

  /** Java's null has length -1, and reads as empty. */
  #length(): number {
    const length = this.int();
    if (length < -1) throw new CoordError('MALFORMED', `A ZooKeeper message holds the length ${length}.`);
    return Math.max(length, 0);
  }

  #take(size: number): number {
    if (size > this.remaining) throw new CoordError('MALFORMED', 'A ZooKeeper message ends in the middle of a field.');
    this.#at += size;
    return this.#at - size;
  }
}

/** Cuts a byte stream into frames. A length is checked before any memory is spent on it. */
export class FrameSplitter {
  #chunks: Buffer[] = [];
  #size = 0;

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
  }

  /** The memory that waits to become frames. Each piece costs some besides its bytes. */
  get heldBytes(): number {
    return this.#size + this.#chunks.length * 256;
  }

  /** The four bytes where the next length stands, once they have come. */
  peek(): Buffer | undefined {
    return this.#size < 4 ? undefined : this.#contiguous(4).subarray(0, 4);
  }

  next(bytesMax: number): Reader | undefined {
    if (this.#size < 4) return undefined;
    const length = this.#contiguous(4).readUInt32BE(0);
    if (length > bytesMax) {
      throw new CoordError('MALFORMED', `A ZooKeeper frame of ${length} bytes is over the limit of ${bytesMax}.`);
    }
    const end = 4 + length;
    if (this.#size < end) return undefined;
    const first = this.#contiguous(end);
    if (first.length === end) this.#chunks.shift();
    else this.#chunks[0] = first.subarray(end);
    this.#size -= end;
    return new Reader(first.subarray(4, end));
  }

  #contiguous(size: number): Buffer {
    if (this.#chunks[0].length < size) this.#chunks = [Buffer.concat(this.#chunks, this.#size)];
    return this.#chunks[0];
  }
}
