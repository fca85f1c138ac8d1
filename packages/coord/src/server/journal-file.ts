import { crc32 } from 'node:zlib';
import { CoordError } from '../errors.js';

// The layout is described in docs/formats/coordinator.md. These values reach the disk and are frozen.
const MAGIC = 'WSCOORD\n';
const FORMAT = 1;
const FILE_HEADER_BYTES = 12;
const RECORD_HEADER_BYTES = 12;

export function encodeFile(snapshot: Buffer): Buffer {
  const header = Buffer.alloc(FILE_HEADER_BYTES);
  header.writeUInt32BE(FORMAT, header.write(MAGIC));
  return Buffer.concat([header, encodeRecord(snapshot, FILE_HEADER_BYTES)]);
}

export function encodeRecord(payload: Buffer, offset: number): Buffer {
  const header = Buffer.alloc(RECORD_HEADER_BYTES);
  header.writeUInt32BE(payload.length, 0);
  header.writeUInt32BE(crc32(payload), 4);
  header.writeUInt32BE(headerChecksum(header, 0, offset), 8);
  return Buffer.concat([header, payload]);
}

/** Seeded with the record's offset, so that a copy of a record inside some znode's data is not taken for one. */
function headerChecksum(bytes: Buffer, at: number, offset: number): number {
  return crc32(bytes.subarray(at, at + 8), offset >>> 0);
}

function hasHeaderAt(file: Buffer, offset: number): boolean {
  return (
    offset + RECORD_HEADER_BYTES <= file.length &&
    file.readUInt32BE(offset + 8) === headerChecksum(file, offset, offset)
  );
}

function payloadAt(file: Buffer, offset: number): Buffer | undefined {
  if (!hasHeaderAt(file, offset)) return undefined;
  const start = offset + RECORD_HEADER_BYTES;
  const end = start + file.readUInt32BE(offset);
  const payload = file.subarray(start, end);
  return end <= file.length && crc32(payload) === file.readUInt32BE(offset + 4) ? payload : undefined;
}

export function damaged(path: string, offset: number, cause?: unknown): CoordError {
  const message = `The coordinator's journal ${path} is damaged at byte ${offset}. Run walship recover for each cluster that used it; an older copy of the file will be refused.`;
  return new CoordError('CORRUPT', message, { path, cause });
}

/**
 * The snapshot, then each group of transactions. A record is synced before the next is written, so only the last can
 * be torn: a bad record is dropped if nothing was written after it, and is damage otherwise.
 */
export function* decodeFile(file: Buffer, path: string): Generator<{ payload: Buffer; offset: number }> {
  if (file.length < FILE_HEADER_BYTES || file.toString('latin1', 0, MAGIC.length) !== MAGIC) throw damaged(path, 0);
  const format = file.readUInt32BE(MAGIC.length);
  if (format > FORMAT) {
    const message = `The coordinator's journal ${path} has format ${format}, and this version reads format ${FORMAT}. Upgrade walship.`;
    throw new CoordError('NEWER_FORMAT', message, { path });
  }
  if (format !== FORMAT) throw damaged(path, MAGIC.length);

  let offset = FILE_HEADER_BYTES;
  for (let payload = payloadAt(file, offset); payload; payload = payloadAt(file, offset)) {
    yield { payload, offset };
    offset += RECORD_HEADER_BYTES + payload.length;
  }
  // The snapshot was synced before the file got its name, so it is never torn.
  if (offset === FILE_HEADER_BYTES || isFollowed(file, offset)) throw damaged(path, offset);
}

function isFollowed(file: Buffer, offset: number): boolean {
  if (hasHeaderAt(file, offset)) return offset + RECORD_HEADER_BYTES + file.readUInt32BE(offset) < file.length;
  for (let later = offset + 1; later + RECORD_HEADER_BYTES <= file.length; later++) {
    const fits = later + RECORD_HEADER_BYTES + file.readUInt32BE(later) <= file.length;
    if (fits && payloadAt(file, later)) return true;
  }
  return false;
}
