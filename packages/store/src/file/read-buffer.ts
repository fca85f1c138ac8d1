import { wordsOf } from '@walship/cells';

export const WINDOW_BYTES = 64 * 1024;

/** Some of a file's bytes. */
export class ReadBuffer {
  readonly bytes: Buffer;
  readonly words: DataView;

  constructor(bytes: Buffer = Buffer.allocUnsafeSlow(WINDOW_BYTES)) {
    this.bytes = bytes;
    this.words = wordsOf(bytes);
  }

  /** Itself, or a new one if it is too small. */
  fitting(length: number): ReadBuffer {
    return length <= this.bytes.length ? this : new ReadBuffer(Buffer.allocUnsafeSlow(length));
  }
}
