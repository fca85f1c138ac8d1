/** Reads a store file's frames without blocking, and says which are damaged. */
import type { FileFault } from '@walship/base';
import { wordsOf } from '@walship/cells';
import type { DiskFile } from '../disk.js';
import { blockIn, checkFrame, corrupt, faultIn, unreadable } from '../file/format.js';
import { FrameIndex } from '../file/frame-index.js';
import type { StoreFile } from '../file/store-file.js';

/** Blocks are read and checked this much at a time, which holds the event loop for a few milliseconds at most. */
const RUN_BYTES = 256 * 1024;

interface Frame {
  readonly offset: number;
  readonly length: number;
}

export async function checkSegment(file: StoreFile, handle: DiskFile, segment: number): Promise<FileFault[]> {
  const blocks: Frame[] = [];
  const indexFrame = { offset: file.root.offset(segment), length: file.root.length(segment) };
  const faults = await checkRun(file.path, handle, [indexFrame], (frame) => {
    const index = new FrameIndex().open(wordsOf(frame), 0);
    file.checkIndex(index, frame.length, segment);
    for (let entry = 0; entry < index.count; entry++) {
      blocks.push({ offset: index.offset(entry), length: index.length(entry) });
    }
  });
  while (blocks.length > 0) {
    const past = blocks.findIndex(({ offset, length }) => offset + length - blocks[0].offset > RUN_BYTES);
    const run = blocks.splice(0, past < 0 ? blocks.length : Math.max(past, 1));
    faults.push(...(await checkRun(file.path, handle, run, (frame, offset) => blockIn(frame, file.path, offset))));
  }
  return faults;
}

/** Reads neighbouring frames in one go. If that fails it reads each alone, so that a bad sector costs only its own. */
async function checkRun(
  path: string,
  handle: DiskFile,
  frames: readonly Frame[],
  inspect: (frame: Buffer, offset: number) => unknown,
): Promise<FileFault[]> {
  const [first, last] = [frames[0], frames[frames.length - 1]];
  const run = await read(path, handle, first.offset, last.offset + last.length - first.offset).catch(() => undefined);
  const faults: FileFault[] = [];
  for (const { offset, length } of frames) {
    try {
      const at = offset - first.offset;
      const frame = run?.subarray(at, at + length) ?? (await read(path, handle, offset, length));
      checkFrame(frame, 0, length, path, offset);
      inspect(frame, offset);
    } catch (error) {
      const fault = faultIn(error);
      if (!fault) throw error;
      faults.push(fault);
    }
  }
  return faults;
}

async function read(path: string, handle: DiskFile, offset: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await handle.read(bytes, filled, length - filled, offset + filled).catch((error) => {
      throw unreadable(error, path, offset);
    });
    if (bytesRead === 0) throw corrupt(path, offset, 'it is cut short');
    filled += bytesRead;
  }
  return bytes;
}
