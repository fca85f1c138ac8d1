/** Where many short ranges of the same buffers are copied, a `DataView` that is kept beats a new view for each. */

/** Up to this length, a loop over words beats the two views that `set` needs. */
const WORD_COPY_BYTES_MAX = 256;

export function wordsOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function copyWords(source: DataView, start: number, end: number, target: DataView, at: number): void {
  const length = end - start;
  if (length < 16) {
    for (let done = 0; done < length; done++) target.setUint8(at + done, source.getUint8(start + done));
    return;
  }
  if (length > WORD_COPY_BYTES_MAX) {
    bytesOf(target, at, length).set(bytesOf(source, start, length));
    return;
  }
  // The last round overlaps the one before it, so no odd bytes are left.
  for (let done = 0; done < length; done += 16) {
    const skipped = Math.min(done, length - 16);
    const from = start + skipped;
    const to = at + skipped;
    target.setInt32(to, source.getInt32(from, true), true);
    target.setInt32(to + 4, source.getInt32(from + 4, true), true);
    target.setInt32(to + 8, source.getInt32(from + 8, true), true);
    target.setInt32(to + 12, source.getInt32(from + 12, true), true);
  }
}

function bytesOf(words: DataView, start: number, length: number): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset + start, length);
}
