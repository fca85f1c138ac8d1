import type { Random } from '@walship/testkit';

/** What a format offers to the mutations, besides the bytes in hand. Text is in latin1. */
export interface Vocabulary {
  /** Valid inputs, to splice from. */
  readonly samples?: readonly Buffer[];
  readonly words?: readonly string[];
  /** What opens and closes one level. */
  readonly nestings?: readonly (readonly [string, string])[];
}

type Mutation = (bytes: Buffer, at: number, random: Random, vocabulary: Vocabulary) => Buffer;

const EDGES = [0, 1, 2, -1, -2, 127, 128, 255, 2 ** 15, 2 ** 16 - 1, 2 ** 24, 2 ** 28, 2 ** 30, 2 ** 31 - 1, 2 ** 31];
/** Protobuf's 2^31 - 1, 2^32 - 1 and -1, and one with no end. */
const VARINTS = ['ffffffff07', 'ffffffff0f', 'ffffffffffffffffff01', 'ff'.repeat(12)];
const REPEATED_BYTES_MAX = 256 * 1024;

export const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');

function replaced(bytes: Buffer, at: number, length: number, ...parts: Buffer[]): Buffer {
  return Buffer.concat([bytes.subarray(0, at), ...parts, bytes.subarray(at + length)]);
}

function pieceOf(bytes: Buffer, at: number, random: Random): Buffer {
  return bytes.subarray(at, at + 1 + random.below(random.pick([2, 8, 64])));
}

/** Mostly a few times, since the cases with very many are slow. */
function repeated(pieces: readonly Buffer[], random: Random): Buffer[] {
  const times = random.chance(0.03) ? 100_000 : random.pick([2, 3, 30, 70, 300, 3000]);
  const fitting = Math.min(times, Math.floor(REPEATED_BYTES_MAX / Math.max(pieces[0].length, 1)));
  return pieces.map((piece) => Buffer.alloc(piece.length * fitting, piece.length > 0 ? piece : 0));
}

/** Takes the bytes at `at` for a length or a count, and sets it to an edge or moves it a little. */
const changeNumber: Mutation = (bytes, at, random) => {
  const width = random.pick([1, 2, 4, 4]);
  if (at + width > bytes.length) return bytes;
  const value = random.chance(0.6) ? random.pick(EDGES) : bytes.readUIntBE(at, width) + random.below(33) - 16;
  const field = Buffer.alloc(4);
  field.writeInt32BE(value | 0);
  const number = field.subarray(4 - width);
  return replaced(bytes, at, width, random.chance(0.2) ? number.reverse() : number);
};

const insertWord: Mutation = (bytes, at, random, { words = ['\0'] }) =>
  replaced(bytes, at, random.below(3), latin1(random.pick(words)));

const IN_PLACE: readonly Mutation[] = [
  changeNumber,
  changeNumber,
  (bytes, at, random) => replaced(bytes, at, 1, Buffer.of(random.below(256))),
  (bytes, at, random) => replaced(bytes, at, 1, Buffer.of(bytes[at] ^ (1 << random.below(8)))),
];

const MUTATIONS: readonly Mutation[] = [
  ...IN_PLACE,
  insertWord,
  insertWord,
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random) => replaced(bytes, at, pieceOf(bytes, at, random).length),
  (bytes, at, random) => replaced(bytes, at, 1, Buffer.from(random.pick(VARINTS), 'hex')),
  (bytes, at, random) => replaced(bytes, at, 0, ...repeated([pieceOf(bytes, at, random)], random)),
  (bytes, at, random, { samples = [bytes] }) => {
    const other = random.pick(samples);
    const piece = pieceOf(other, random.below(other.length), random);
    return replaced(bytes, at, random.pick([0, piece.length]), piece);
  },
  (bytes, at, random, { nestings = [['\0', '']] }) => {
    const [open, close] = repeated(random.pick(nestings).map(latin1), random);
    if (random.chance(0.3)) return Buffer.concat([open, bytes, close]);
    const inner = pieceOf(bytes, at, random);
    return replaced(bytes, at, inner.length, open, inner, close);
  },
];

function apply(mutations: readonly Mutation[], valid: Buffer, random: Random, vocabulary: Vocabulary): Buffer {
  let bytes = valid;
  do bytes = random.pick(mutations)(bytes, random.below(bytes.length), random, vocabulary);
  while (random.chance(0.4));
  return bytes;
}

export function mutate(valid: Buffer, random: Random, vocabulary: Vocabulary = {}): Buffer {
  return apply(MUTATIONS, valid, random, vocabulary);
}

/** Keeps the length, for bytes that others point past. */
export function mutateInPlace(valid: Buffer, random: Random): Buffer {
  return apply(IN_PLACE, valid, random, {});
}

export function mutateOne(parts: readonly Buffer[], random: Random, vocabulary: Vocabulary = {}): Buffer[] {
  const index = random.below(parts.length);
  return parts.with(index, mutate(parts[index], random, { samples: parts, ...vocabulary }));
}
