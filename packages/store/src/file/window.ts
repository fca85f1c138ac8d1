import { wordsOf } from '@walship/wire-protocol';

export const WINDOW_BYTES = 64 * 1024;

/** Some of a file's bytes. */
export class Window {
  readonly bytes: Buffer;
  readonly words: DataView;

  constructor(bytes: Buffer = Buffer.allocUnsafeSlow(WINDOW_BYTES)) {
    this.bytes = bytes;
    this.words = wordsOf(bytes);
  }

  /** Itself, or a new one if it is too small. */
  fitting(length: number): Window {
    return length <= this.bytes.length ? this : new Window(Buffer.allocUnsafeSlow(length));
  }
}
