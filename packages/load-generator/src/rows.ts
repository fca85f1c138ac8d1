import { randomFillSync } from 'node:crypto';

export const FAMILY = 'd';
export const COLUMN = `${FAMILY}:v`;
/** Four regions of equal size. */
export const SPLITS = ['40', '80', 'c0'];
const KEY_BYTES = 16;
const VALUE_BYTES = 100;
const HEX = Buffer.from('0123456789abcdef');
const WORD = 2 ** 32;

// A 64-bit number in two halves, since a BigInt for each row would cost more than the client does.
let high = 0;
let low = 0;

function xorShiftRight(bits: number): void {
  low ^= (low >>> bits) | (high << (32 - bits));
  high ^= high >>> bits;
}

function multiply(byHigh: number, byLow: number): void {
  const lowProduct = Math.imul(low, byLow);
  // The double is off by far less than a word, so with the exact low half taken out it rounds to the carry.
  const carry = Math.round(((low >>> 0) * byLow - (lowProduct >>> 0)) / WORD);
  high = (Math.imul(high, byLow) + Math.imul(low, byHigh) + carry) | 0;
  low = lowProduct;
}

/** SplitMix64's finalizer, which spreads consecutive numbers evenly and never repeats. */
function mix(index: number): void {
  high = Math.floor(index / WORD) | 0;
  low = index | 0;
  xorShiftRight(30);
  multiply(0xbf58476d, 0x1ce4e5b9);
  xorShiftRight(27);
  multiply(0x94d049bb, 0x133111eb);
  xorShiftRight(31);
}

/** Writes the key of row `index`: 16 hex digits. */
export function keyOf(index: number, key: Buffer = Buffer.allocUnsafe(KEY_BYTES)): Buffer {
  mix(index);
  for (let digit = 0; digit < 8; digit++) {
    key[digit] = HEX[(high >>> (28 - 4 * digit)) & 15];
    key[digit + 8] = HEX[(low >>> (28 - 4 * digit)) & 15];
  }
  return key;
}

/** The row, of `rows`, that read number `index` asks for. */
export function pickRow(index: number, rows: number): number {
  mix(-index - 1);
  return ((((high % rows) * (WORD % rows) + (low >>> 0)) % rows) + rows) % rows;
}

export interface Put {
  readonly row: Buffer;
  readonly put: Record<string, Buffer>;
}

/** Puts that are refilled in place, so that making load takes little from what is measured. */
export class PutRing {
  readonly #values: Buffer;
  readonly #puts: Put[];
  #next = 0;

  constructor(size: number) {
    this.#values = Buffer.alloc(size * VALUE_BYTES);
    this.#puts = Array.from({ length: size }, (_, slot) => ({
      row: Buffer.alloc(KEY_BYTES),
      put: { [COLUMN]: this.#values.subarray(slot * VALUE_BYTES, (slot + 1) * VALUE_BYTES) },
    }));
  }

  /** Row `index` with a new random value. It is valid until the ring comes round. */
  one(index: number): Put {
    if (this.#next === 0) randomFillSync(this.#values);
    const put = this.#puts[this.#next];
    this.#next = (this.#next + 1) % this.#puts.length;
    keyOf(index, put.row);
    return put;
  }

  /** The whole ring, as the rows from `first` on. */
  all(first: number): Put[] {
    for (let slot = 0; slot < this.#puts.length; slot++) this.one(first + slot);
    return this.#puts;
  }
}
