// The bytes of a log file, as docs/formats/log.md describes them. Every constant here reaches the disk.
import { crc32 } from 'node:zlib';
import { WalError } from './errors.js';

const MAGIC = 0x474f4c57; // "WLOG"
const VERSION = 1;
const KIND_SHIFT = 30;
const LENGTH_MASK = 2 ** KIND_SHIFT - 1;

export const FILE_HEADER_BYTES = 24;
export const FRAME_HEADER_BYTES = 16;
export const RECORD_BYTES_MAX = 256 * 1024 * 1024;

export const RECORD = 1;
export const CONTINUES = 2;
export const FINAL = 3;
export type Trailer = typeof CONTINUES | typeof FINAL;

export interface FileHeader {
  /** Random, so that no record's content can pass for a frame of this file. */
  readonly salt: number;
  /** The bytes of the record frames in all earlier files of the log. */
  readonly bytesBefore: number;
}

/** A record as it was appended. */
export interface RecordParts {
  readonly parts: readonly Uint8Array[];
  readonly length: number;
}

/** The byte of the file at which a position's next frame starts. */
export function frameOffset(positionOffset: number): number {
  return positionOffset === 0 ? FILE_HEADER_BYTES : positionOffset;
}

/** As this version would have it, whichever the header names. */
function headerChecksum(name: string, bytes: Buffer): number {
  const covered = Buffer.from(bytes.subarray(0, 20));
  covered.writeUInt32LE(VERSION, 4);
  return crc32(covered, crc32(name));
}

export function encodeFileHeader(name: string, { salt, bytesBefore }: FileHeader): Buffer {
  const bytes = Buffer.alloc(FILE_HEADER_BYTES);
  bytes.writeUInt32LE(MAGIC, 0);
  bytes.writeUInt32LE(VERSION, 4);
  bytes.writeUInt32LE(salt, 8);
  bytes.writeBigUInt64LE(BigInt(bytesBefore), 12);
  bytes.writeUInt32LE(headerChecksum(name, bytes), 20);
  return bytes;
}

/** `undefined` if the header is incomplete or damaged. */
export function decodeFileHeader(name: string, bytes: Buffer): FileHeader | undefined {
  if (bytes.length < 8 || bytes.readUInt32LE(0) !== MAGIC) return undefined;
  const version = bytes.readUInt32LE(4);
  const isChecked = bytes.length >= FILE_HEADER_BYTES && bytes.readUInt32LE(20) === headerChecksum(name, bytes);
  // The check fits this version, so it is the number that is damaged.
  if (version !== VERSION && isChecked) return undefined;
  if (version > VERSION) {
    const message = `Log ${name} has format version ${version}, and this release reads ${VERSION}; upgrade to read it.`;
    throw new WalError('WAL_VERSION', message, { file: name, offset: 0 });
  }
  if (!isChecked) return undefined;
  return { salt: bytes.readUInt32LE(8), bytesBefore: Number(bytes.readBigUInt64LE(12)) };
}

/** Everything but the checksum. */
function putFrameHeader(bytes: Buffer, at: number, tag: number, kind: number, length: number, unsynced: number): void {
  bytes.writeInt32LE(tag, at + 4);
  bytes.writeInt32LE((kind << KIND_SHIFT) | length, at + 8);
  bytes.writeUInt32LE(unsynced, at + 12);
}

export function encodeTrailer(salt: number, offset: number, kind: Trailer): Buffer {
  const bytes = Buffer.alloc(FRAME_HEADER_BYTES);
  putFrameHeader(bytes, 0, salt ^ offset, kind, 0, 0);
  bytes.writeUInt32LE(crc32(bytes.subarray(4), salt), 0);
  return bytes;
}

/** Up to this size, a copy costs less than a checksum call and an I/O vector for each part. */
const INLINE_BYTES_MAX = 2048;

/** The buffers to write at `offset`, before which the whole file must be synced. If `isJoined`, there is just one. */
export function encodeGroup(
  salt: number,
  offset: number,
  records: readonly RecordParts[],
  isJoined = false,
): Uint8Array[] {
  const inlineBytesMax = isJoined ? RECORD_BYTES_MAX : INLINE_BYTES_MAX;
  let inlineBytes = 0;
  for (const { length } of records) inlineBytes += FRAME_HEADER_BYTES + (length <= inlineBytesMax ? length : 0);
  const inline = Buffer.allocUnsafe(inlineBytes);
  const buffers: Uint8Array[] = [];
  let listed = 0;
  let at = 0;
  let unsynced = 0;
  for (const { parts, length } of records) {
    const start = at;
    const isInline = length <= inlineBytesMax;
    putFrameHeader(inline, start, salt ^ (offset + unsynced), RECORD, length, unsynced);
    at += FRAME_HEADER_BYTES;
    if (isInline) at = copyParts(parts, inline, at);
    let checksum = crc32(inline.subarray(start + 4, at), salt);
    if (!isInline) {
      buffers.push(inline.subarray(listed, at));
      listed = at;
      for (const part of parts) {
        // Given an empty buffer's null pointer, zlib would start the checksum afresh.
        if (part.length === 0) continue;
        checksum = crc32(part, checksum);
        buffers.push(part);
      }
    }
    inline.writeUInt32LE(checksum, start);
    unsynced += FRAME_HEADER_BYTES + length;
  }
  if (listed < at) buffers.push(listed === 0 ? inline : inline.subarray(listed));
  return buffers;
}

/** Returns the index just past the copy. */
function copyParts(parts: readonly Uint8Array[], target: Buffer, start: number): number {
  let at = start;
  for (const part of parts) {
    target.set(part, at);
    at += part.length;
  }
  return at;
}

/** The size that the frame at `bytes[at]` claims, or 0 if no frame written at that file `offset` starts so. */
export function claimedFrameBytes(bytes: Buffer, at: number, salt: number, offset: number): number {
  const tag = salt ^ offset;
  if (at + FRAME_HEADER_BYTES > bytes.length || bytes[at + 4] !== (tag & 0xff)) return 0;
  if (bytes.readInt32LE(at + 4) !== tag || frameKind(bytes, at) === 0) return 0;
  const length = frameRecordBytes(bytes, at);
  return length > RECORD_BYTES_MAX ? 0 : FRAME_HEADER_BYTES + length;
}

export function frameRecordBytes(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at + 8) & LENGTH_MASK;
}

export function isFrameIntact(bytes: Buffer, at: number, frameBytes: number, salt: number): boolean {
  const end = at + frameBytes;
  return end <= bytes.length && bytes.readUInt32LE(at) === crc32(bytes.subarray(at + 4, end), salt);
}

export function frameKind(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at + 8) >>> KIND_SHIFT;
}

/** How many bytes just before this frame were not yet synced when it was written. All earlier ones were. */
export function frameUnsyncedBytes(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at + 12);
}
