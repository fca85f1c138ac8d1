/** A blocked Bloom filter: all of a row's bits lie in one 64-byte line, so a test costs one cache miss. */
const LINE_BYTES = 64;
const BITS_PER_ROW = 10;
const PROBES = 5;
const SPREAD = 0x9e3779b1;

export function buildBloom(hashes: Int32Array, count: number): Buffer {
  const bloom = Buffer.alloc(LINE_BYTES * Math.ceil((count * BITS_PER_ROW) / (8 * LINE_BYTES)));
  for (let row = 0; row < count; row++) {
    const line = lineOf(hashes[row], bloom.length);
    for (let probe = 0, mixed = hashes[row]; probe < PROBES; probe++) {
      mixed = Math.imul(mixed, SPREAD);
      bloom[line + (mixed >>> 26)] |= 1 << ((mixed >>> 23) & 7);
    }
  }
  return bloom;
}

export function bloomMayHold(bytes: Buffer, start: number, end: number, hash: number): boolean {
  const line = start + lineOf(hash, end - start);
  for (let probe = 0, mixed = hash; probe < PROBES; probe++) {
    mixed = Math.imul(mixed, SPREAD);
    if ((bytes[line + (mixed >>> 26)] & (1 << ((mixed >>> 23) & 7))) === 0) return false;
  }
  return true;
}

export function isBloomSize(bytes: number): boolean {
  return bytes > 0 && bytes % LINE_BYTES === 0;
}

function lineOf(hash: number, bloomBytes: number): number {
  return LINE_BYTES * ((hash >>> 1) % ((bloomBytes / LINE_BYTES) | 0));
}
