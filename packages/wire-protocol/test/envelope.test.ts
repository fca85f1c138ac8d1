import { ENVELOPE_DEPTH_MAX, ENVELOPE_VALUES_MAX } from '@walship/cells';
import fc from 'fast-check';
import { Packr } from 'msgpackr';
import { expect, test } from 'vitest';
import { packEnvelope, unpackEnvelope } from '../src/index.js';

const nested = (depth: number): unknown => (depth === 0 ? 1 : [nested(depth - 1)]);
const refusal = (code: string, text: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(text) });

test('values of every size and kind pass', () => {
  const sizes = fc.constantFrom(0, 15, 16, 31, 32, 255, 256, 65_536);
  const leaf = fc.oneof(
    fc.constantFrom(null, true, false, 0.5, 2n ** 60n, -(2n ** 60n), new Date(0), new Date(1), new Date(-1)),
    fc.integer({ min: 0, max: 40 }).chain((bits) => fc.constantFrom(2 ** bits, -(2 ** bits))),
    sizes.chain((size) =>
      fc.constantFrom<unknown>('é'.repeat(size), Buffer.alloc(size, 0xc1), Array(size % 999).fill(0)),
    ),
  );
  const value = fc.array(fc.oneof(leaf, fc.dictionary(fc.constantFrom('a', 'b'), leaf, { noNullPrototype: true })));
  const plain = new Packr({ useRecords: false });
  fc.assert(
    fc.property(value, (each) => plain.pack(each).equals(plain.pack(unpackEnvelope(Buffer.from(packEnvelope(each)))))),
    { seed: 1 },
  );
  expect(unpackEnvelope(packEnvelope(nested(ENVELOPE_DEPTH_MAX)))).toEqual(nested(ENVELOPE_DEPTH_MAX));
});

test("msgpackr's references, with which a hello could describe 2^60 arrays, are refused", () => {
  let doubled: unknown[] = [];
  for (let level = 0; level < 60; level++) doubled = [doubled, doubled];
  const bytes = new Packr({ structuredClone: true }).pack(doubled);
  expect(bytes.length).toBeLessThan(2048);
  expect(() => unpackEnvelope(bytes)).toThrow(refusal('CORRUPT', 'not plain MessagePack'));
});

test.each([
  ['deep', nested(ENVELOPE_DEPTH_MAX + 1)],
  ['values', Array(ENVELOPE_VALUES_MAX).fill(0)],
])('past the limit (%s), an envelope is neither written nor read', (text, value) => {
  expect(() => packEnvelope(value)).toThrow(refusal('TOO_LARGE', text));
  expect(() => unpackEnvelope(new Packr().pack(value))).toThrow(refusal('CORRUPT', text));
});
