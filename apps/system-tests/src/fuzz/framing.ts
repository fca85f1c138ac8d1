import type { Random } from '@walship/testkit';
import { mutate, mutateOne, type Vocabulary } from './mutate.js';

/** Most of the formats put a 32-bit length before a message. */
export function withLength(body: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(4), body]);
  framed.writeUInt32BE(body.length);
  return framed;
}

export function bodiesOf(stream: Buffer): Buffer[] {
  if (stream.length === 0) return [];
  const end = 4 + stream.readUInt32BE();
  return [stream.subarray(4, end), ...bodiesOf(stream.subarray(end))];
}

/** Usually the lengths stay true, so that the mutation reaches what is inside. */
export function mutatedStream(bodies: readonly Buffer[], random: Random, vocabulary?: Vocabulary): Buffer {
  if (random.chance(0.2)) return mutate(Buffer.concat(bodies.map(withLength)), random, vocabulary);
  return Buffer.concat(mutateOne(bodies, random, vocabulary).map(withLength));
}

/** As a socket might deliver it. The content decides where it is cut. */
export function chunksOf(stream: Buffer): Buffer[] {
  const cut = (stream.at(-1) ?? 0) * 7 + (stream.length % 7);
  const at = cut % (stream.length + 1);
  return [stream.subarray(0, at), stream.subarray(at)].filter(({ length }) => length > 0);
}
