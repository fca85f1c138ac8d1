import { GONE, tolerating } from './disk.js';
import { corrupt, missing } from './errors.js';
import { CONTINUES, FILE_HEADER_BYTES, frameOffset } from './format.js';
import { InputFile, type Run } from './input-file.js';
import { type Layout, logFileName } from './layout.js';
import type { LogPosition } from './position.js';

type FileEnd = Omit<Run, 'records'>;

/** What the files after one prove to have been synced in it. */
interface Evidence {
  /** The next file is created only after this one's header is synced. */
  readonly hasHeader: boolean;
  /** The next file's header is written only after this one's records are synced, and says where they end. */
  readonly bytesThrough: number | undefined;
  /** The next file gets a body, or a successor, only after this one's trailer is synced. */
  readonly continues: boolean;
}

/** An end that moves on every look is a fenced owner's doing, and following it further would never finish. */
const PASSES_MAX = 3;

/** The owner can start no new file after this. */
export async function fence(layout: Layout, owner: string): Promise<void> {
  await tolerating(GONE, layout.disk.promises.rename(layout.live(owner), layout.fenced(owner)));
  await layout.syncIfPresent(layout.logs);
}

// The owner may be alive and writing throughout. So evidence that some bytes were synced is always gathered first,
// and those bytes are read afterwards, through a fresh handle. In the other order, progress would look like damage.
export async function findLogEnd(
  layout: Layout,
  owner: string,
  from: LogPosition,
  isKnownToExist: boolean,
): Promise<LogPosition> {
  if (!isKnownToExist && !(await wasCreated(layout, owner, from.file))) return from;

  for (let { file, offset } = from; ; file++, offset = 0) {
    const sealOne = (): Promise<FileEnd> => sealFile(layout, owner, file, frameOffset(offset));
    // Another host may move the file from under our handle.
    const { end, trailer } = (await tolerating(GONE, sealOne())) ?? (await sealOne());
    if (trailer !== CONTINUES) return { file, offset: end === FILE_HEADER_BYTES ? 0 : end };
  }
}

/** Whether there is any sign of the log from this file on. A listing can only add to the evidence. */
async function wasCreated(layout: Layout, owner: string, file: number): Promise<boolean> {
  if (await exists(layout, owner, file)) return true;
  for (const place of layout.places(owner)) {
    if ((await layout.list(place)).some((id) => id.owner === owner && id.file >= file)) return true;
  }
  return exists(layout, owner, file + 1);
}

function exists(layout: Layout, owner: string, file: number): Promise<boolean> {
  return InputFile.with(layout, owner, file, (input) => input !== undefined);
}

async function sealFile(layout: Layout, owner: string, file: number, from: number): Promise<FileEnd> {
  const evidence = await evidenceOfLaterFiles(layout, owner, file);
  let start = from;
  for (let pass = 1; ; pass++) {
    const { found, isDisputed } = await InputFile.with(layout, owner, file, async (input) => {
      if (!input) throw missing(logFileName(owner, file));
      await input.sync();
      const found = await findEnd(input, start, evidence);
      if (pass > 1 && !found.trailer && found.end === start) throw corrupt(input.name, start);
      // What we read may have been written since the first sync, and the seal must not outlive what it covers.
      await input.sync();
      return { found, isDisputed: !found.trailer && pass < PASSES_MAX && (await input.provesSynced(found.end)) };
    });
    if (!isDisputed) return found;
    start = found.end;
  }
}

async function evidenceOfLaterFiles(layout: Layout, owner: string, file: number): Promise<Evidence> {
  const next = await InputFile.with(layout, owner, file + 1, (input) => input);
  return {
    hasHeader: next !== undefined,
    bytesThrough: next?.header?.bytesBefore,
    continues: next?.hasBody || (await exists(layout, owner, file + 2)),
  };
}

async function findEnd(input: InputFile, start: number, evidence: Evidence): Promise<FileEnd> {
  const { header } = input;
  if (!header && (evidence.hasHeader || evidence.continues)) throw corrupt(input.name, 0);
  let syncedEnd = FILE_HEADER_BYTES;
  if (header && evidence.bytesThrough !== undefined) {
    syncedEnd += Math.max(evidence.bytesThrough - header.bytesBefore, 0);
    // A trailer there saves reading the records. Readers check those in their turn.
    const last = await input.readRun(syncedEnd, 0);
    if (last.trailer === CONTINUES) return last;
  }
  const found = await input.skipRecords(start);
  if (found.end < syncedEnd || (evidence.continues && found.trailer !== CONTINUES)) {
    throw corrupt(input.name, found.end);
  }
  return found;
}
