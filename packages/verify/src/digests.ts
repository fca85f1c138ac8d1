import { createCipheriv, hash } from 'node:crypto';

export const DIGEST_BYTES = 16;
export const PIECE_KEY_BYTES = 16;
const NONCE = Buffer.alloc(12);

export function digestOfRow(row: Buffer): Buffer {
  return hash('sha256', row, 'buffer').subarray(0, DIGEST_BYTES);
}

/**
 * GMAC, which on long runs is several times as fast as SHA-256. Under a key that is drawn at random, two
 * different pieces of a megabyte have the same digest with a chance of about 2^-112. Nothing here is secret.
 */
export function digestOfPiece(piece: Buffer, key: Buffer): Buffer {
  const cipher = createCipheriv('aes-128-gcm', key, NONCE).setAAD(piece);
  cipher.final();
  return cipher.getAuthTag();
}

export function digestAt(digests: Buffer, index: number): Buffer {
  return digests.subarray(index * DIGEST_BYTES, (index + 1) * DIGEST_BYTES);
}
