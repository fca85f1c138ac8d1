import { randomBytes } from 'node:crypto';
import { inflateRawSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Compressor } from '../src/compressor.js';

const BYTES = 64 * 1024;
const TEXT = Buffer.alloc(BYTES, 'the same words ');

test.each([
  ['text on a slow link', TEXT, 100, 14],
  ['text on a fast link', TEXT, 1, 0],
  ['noise on a slow link', randomBytes(BYTES), 100, 0],
])('%s is compressed only where that pays', async (_, body, linkMs, expected) => {
  // Each reading of the clock costs a little, so that compressing is never free.
  let nowMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => nowMs++);
  onTestFinished(() => clock.mockRestore());
  const compressor = new Compressor();
  let compressed = 0;
  for (let count = 0; count < 20; count++) {
    await compressor.send([body.subarray(0, 10), body.subarray(10)], async (parts, deflated) => {
      const sent = Buffer.concat(parts);
      nowMs += (linkMs * sent.length) / BYTES;
      if (deflated) compressed++;
      expect((deflated ? inflateRawSync(sent) : sent).equals(body)).toBe(true);
    });
  }
  expect(compressed).toBe(expected);
});
