import type { Socket } from 'node:net';
import { Writable } from 'node:stream';
import { isWalshipError } from '@walship/base';
import { FRAME_BYTES_MAX } from '@walship/cells';
import { Random } from '@walship/testkit';
import { expect, test } from 'vitest';
import type { Body } from '../src/index.js';
import { type Frame, FrameKind, FrameReader, PREAMBLE, writeFrame } from '../src/rpc/frames.js';

function framed(callId: number, envelope: unknown, body?: Body) {
  const chunks: Buffer[] = [];
  const sink = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  writeFrame(sink as Socket, callId, FrameKind.request, envelope, body);
  sink.uncork();
  return Buffer.concat(chunks);
}

function readInPieces(stream: Buffer, random: Random) {
  const reader = new FrameReader();
  const frames: Frame[] = [];
  for (let at = 0; at < stream.length; ) {
    const end = at + 1 + random.below(random.pick([2, 20, 6000]));
    reader.push(stream.subarray(at, end));
    at = end;
    for (let frame = reader.next(); frame; frame = reader.next()) frames.push(frame);
  }
  return frames;
}

function randomFrames(random: Random) {
  return Array.from({ length: 1 + random.below(6) }, (_, callId) => ({
    callId,
    kind: FrameKind.request,
    envelope: ['scan', { start: Buffer.alloc(random.below(9), callId), rowsMax: random.below(2 ** 40) }],
    body: Buffer.alloc(random.pick([0, 1, 2048, 2049, 5000]), callId),
  }));
}

const streamOf = (frames: Frame[]) =>
  Buffer.concat([
    PREAMBLE,
    ...frames.map(({ callId, envelope, body }) => framed(callId, envelope, [body.subarray(0, 1), body.subarray(1)])),
  ]);

test('a frame has the documented bytes', () => {
  expect(PREAMBLE.toString('hex')).toBe('5753485001');
  const frame = framed(1, ['get', { region: 'r', options: undefined }], Buffer.from('cafe', 'hex'));
  expect(frame.toString('hex')).toBe('0000001a00000001010000000f92a367657481a6726567696f6ea172cafe');
});

test('frames read back however the stream is cut', () => {
  const random = new Random(1);
  for (let round = 0; round < 150; round++) {
    const frames = randomFrames(random);
    const read = readInPieces(streamOf(frames), random);
    expect(read.map(({ body, ...head }) => [head, body.toString('latin1')])).toEqual(
      frames.map(({ body, ...head }) => [head, body.toString('latin1')]),
    );
  }
});

test('a damaged stream gives frames or a named error, never another failure', () => {
  const random = new Random(2);
  const codes = new Set<string>();
  for (let round = 0; round < 2000; round++) {
    const stream = streamOf(randomFrames(random));
    for (let hits = 0; hits < 2; hits++) stream[random.below(50)] = random.below(256);
    try {
      readInPieces(stream, random);
    } catch (error) {
      codes.add(isWalshipError(error) ? error.code : String(error));
    }
  }
  expect([...codes].sort()).toEqual(['BAD_FRAME', 'FORMAT_TOO_NEW', 'TOO_LARGE']);
});

test('an oversized frame is refused from its length alone, and is never written', () => {
  const reader = new FrameReader();
  reader.push(Buffer.concat([PREAMBLE, Buffer.from('04000001', 'hex')]));
  expect(() => reader.next()).toThrow('over the limit');
  expect(() => framed(1, {}, Buffer.allocUnsafe(FRAME_BYTES_MAX))).toThrow('over the limit');
});
