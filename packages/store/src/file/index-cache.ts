import { NO_BYTES, wordsOf } from '@walship/cells';

/** The ring's size until that runs out, since V8 counts even untouched memory towards its next collection. */
const FIRST_BYTES = 128 * 1024;

/**
 * The segment indexes and Bloom filters of all files, in one ring where the newest overwrite the oldest. A get tests a
 * filter of every file, and objects for each would cost more cache misses than the filter does.
 */
export class IndexCache {
  bytes: Buffer = NO_BYTES;
  words = wordsOf(NO_BYTES);
  /** How often the ring has come round. Nothing is held of lap 0. */
  lap = 0;
  #head = 0;
  readonly #bytesMax: number;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  holds(lap: number, start: number): boolean {
    return lap > 0 && (lap === this.lap || (lap === this.lap - 1 && start >= this.#head));
  }

  /** Where `length` bytes may be written, in the present lap. */
  claim(length: number): number {
    if (this.#head + length > this.bytes.length) {
      const wanted = Math.max(length, Math.min(this.lap === 0 ? FIRST_BYTES : Infinity, this.#bytesMax));
      if (wanted > this.bytes.length) {
        this.bytes = Buffer.allocUnsafeSlow(wanted);
        this.words = wordsOf(this.bytes);
        this.lap++;
      }
      this.lap++;
      this.#head = 0;
    }
    this.#head += length;
    return this.#head - length;
  }
}
