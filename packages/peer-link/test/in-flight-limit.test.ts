import { expect, test } from 'vitest';
import { InFlightLimit } from '../src/in-flight-limit.js';

test.each([
  ['loopback', 0, 10, 4, 5],
  ['a long link', 50, 10, 8, 11],
  ['a narrow link', 50, 1000, 4, 6],
])('the batches in flight on %s keep the peer busy, and few queue', (_, roundTripMs, batchMs, least, most) => {
  const width = new InFlightLimit();
  const flying: { sentMs: number; answeredMs: number; inFlight: number }[] = [];
  let [nowMs, freeMs] = [0, 0];
  for (let answers = 0; answers < 200; answers++) {
    while (flying.length < width.batches) {
      freeMs = Math.max(freeMs, nowMs) + batchMs;
      flying.push({ sentMs: nowMs, answeredMs: freeMs + roundTripMs, inFlight: flying.length + 1 });
    }
    const { sentMs, answeredMs, inFlight } = flying.shift()!;
    nowMs = answeredMs;
    width.noteAnswer(answeredMs - sentMs, inFlight);
  }
  expect(nowMs).toBeLessThan(1.1 * 200 * batchMs);
  expect(width.batches).toBeGreaterThanOrEqual(least);
  expect(width.batches).toBeLessThanOrEqual(most);
});

test('a long link is filled in a few round trips, and stays so through a pause of the peer', () => {
  const width = new InFlightLimit();
  const roundTrip = (tookMs: (index: number) => number) => {
    for (let index = 0, { batches } = width; index < batches; index++) width.noteAnswer(tookMs(index), batches);
  };
  for (let round = 0; round < 3; round++) roundTrip(() => 50);
  expect(width.batches).toBe(32);
  roundTrip((index) => (index < 4 ? 54 : 90));
  expect(width.batches).toBeGreaterThanOrEqual(32);
});
