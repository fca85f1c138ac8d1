import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf, PutRing, pickRow } from '../src/rows.js';

function mix(index: bigint) {
  let value = BigInt.asUintN(64, index);
  value = BigInt.asUintN(64, (value ^ (value >> 30n)) * 0xbf58476d1ce4e5b9n);
  value = BigInt.asUintN(64, (value ^ (value >> 27n)) * 0x94d049bb133111ebn);
  return value ^ (value >> 31n);
}

test('keys and picks are those of 64-bit arithmetic', () => {
  const agrees = (index: number, rows: number) => {
    expect(keyOf(index).toString()).toBe(mix(BigInt(index)).toString(16).padStart(16, '0'));
    expect(pickRow(index, rows)).toBe((Number(BigInt.asIntN(64, mix(~BigInt(index))) % BigInt(rows)) + rows) % rows);
  };
  const indexes = fc.oneof(fc.nat(), fc.maxSafeNat());
  fc.assert(fc.property(indexes, fc.integer({ min: 1, max: 50_000_000 }), agrees), { seed: 1, numRuns: 3000 });
});

test('a ring gives new rows and values each time round', () => {
  const ring = new PutRing(3);
  const rows = [0, 3].flatMap((first) => ring.all(first).map(({ row, put }) => [`${row}`, put['d:v'].toString('hex')]));
  expect(rows.map(([key]) => key)).toEqual([0, 1, 2, 3, 4, 5].map((index) => `${keyOf(index)}`));
  expect(new Set(rows.map(([, value]) => value)).size).toBe(6);
});
