/** Finds a file's blocks without its indexes. Frames have no lengths, but the running checksum shows where each ends. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FRAME_BYTES_MAX } from '@walship/cells';
import type { Disk } from '../disk.js';
import { blockIn, RESIDUE } from '../file/format.js';
import type { Span } from './damage.js';

const READ_BYTES = 256 * 1024;
/** Past this, the frame that is being read must be a damaged one. */
const SALVAGED_FRAME_BYTES_MAX = 2 * FRAME_BYTES_MAX;
const CRC_OF_BYTE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

/** The blocks from the start of the span up to its first frame that is damaged, cut short or unreadable. */
export async function* salvageBlocks(disk: Disk, fd: number, { offset, end }: Span): AsyncGenerator<Buffer> {
  let crc = ~RESIDUE;
  let parts: Buffer[] = [];
  for (let at = offset, frameStart = offset; at < end && at - frameStart < SALVAGED_FRAME_BYTES_MAX; await nextTurn()) {
    const bytes = readUpTo(disk, fd, at, Math.min(READ_BYTES, end - at));
    if (bytes.length === 0) return;
    let start = 0;
    for (let i = 0; i < bytes.length; i++) {
      crc = CRC_OF_BYTE[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
      if (crc !== ~RESIDUE) continue;
      const block = blockOrNothing(Buffer.concat([...parts, bytes.subarray(start, i + 1)]));
      if (block) yield block;
      [parts, start, frameStart] = [[], i + 1, at + i + 1];
    }
    parts.push(bytes.subarray(start));
    at += bytes.length;
  }
}

function readUpTo(disk: Disk, fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  try {
    return bytes.subarray(0, disk.readSync(fd, bytes, 0, length, offset));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EIO') throw error;
    return bytes.subarray(0, 0);
  }
}

/** The lengths in an index or a description do not fit together as edits. */
function blockOrNothing(frame: Buffer): Buffer | undefined {
  try {
    return blockIn(frame, '', 0);
  } catch {
    return undefined;
  }
}
