// Reading and sealing past damage. Nothing here changes a file, so a restored one is simply read again.
import { corrupt, isDamage, type WalError } from './errors.js';
import { frameOffset } from './format.js';
import { InputFile } from './input-file.js';
import { type Layout, logFileName, parseLogFileName } from './layout.js';
import { comparePositions, type LogPosition } from './position.js';
import { type LogBatch, Reader } from './reader.js';
import { fence, findLogEnd } from './seal.js';

/** A part of a log that cannot be read. */
export interface LogHole {
  readonly from: LogPosition;
  /** Where reading goes on. Undefined if nothing can be read up to the end that was asked for. */
  readonly to: LogPosition | undefined;
  readonly error: WalError;
}

export interface SealOptions {
  /** The log is known to have been durable up to here, so an earlier end is damage. */
  readonly reached?: LogPosition;
  /** Damage with intact records after it is left for readers to meet. Only a damaged end is an error. */
  readonly passesDamage?: boolean;
}

export async function sealLog(
  layout: Layout,
  owner: string,
  fromFile: number,
  options: SealOptions,
): Promise<LogPosition> {
  await fence(layout, owner);
  return locateEnd(layout, owner, fromFile, options);
}

export async function locateEnd(
  layout: Layout,
  owner: string,
  fromFile: number,
  { reached, passesDamage }: SealOptions,
): Promise<LogPosition> {
  let from: LogPosition = { file: fromFile, offset: 0 };
  let end: LogPosition | undefined;
  while (!end) {
    try {
      end = await findLogEnd(layout, owner, from, reached !== undefined);
    } catch (error) {
      const next = passesDamage && isDamage(error) && (await nextIntact(layout, owner, placeOf(error)));
      if (!next) throw error;
      from = next;
    }
  }
  if (!reached || comparePositions(end, reached) >= 0) return end;
  throw corrupt(logFileName(owner, end.file), frameOffset(end.offset));
}

export async function* salvageLog(
  layout: Layout,
  owner: string,
  from: LogPosition,
  until: LogPosition,
  bytesMax: number,
): AsyncGenerator<LogBatch | LogHole> {
  for (let start: LogPosition | undefined = from; start; ) {
    const reader: Reader = new Reader(layout, owner, start, { end: until, mayGrow: () => false });
    try {
      for (let batch = await reader.next(bytesMax); batch; batch = await reader.next(bytesMax)) yield batch;
      return;
    } catch (error) {
      if (!isDamage(error)) throw error;
      const next = await nextIntact(layout, owner, placeOf(error));
      start = next && comparePositions(next, until) <= 0 ? next : undefined;
      yield { from: reader.position, to: start, error };
    } finally {
      await reader.close();
    }
  }
}

function placeOf(error: WalError): LogPosition {
  const id = parseLogFileName(error.file ?? '');
  if (!id) throw error;
  return { file: id.file, offset: error.offset ?? 0 };
}

/** The next intact frame of the damaged file, or else the start of the next file that has a header. */
async function nextIntact(layout: Layout, owner: string, damage: LogPosition): Promise<LogPosition | undefined> {
  const listed = await Promise.all(layout.places(owner).map((place) => layout.list(place)));
  const later = listed.flat().filter((id) => id.owner === owner && id.file > damage.file);
  for (const file of [damage.file, ...later.map((id) => id.file).sort((a, b) => a - b)]) {
    const offset = await InputFile.with(layout, owner, file, (input) => {
      if (!input?.header) return undefined;
      return file === damage.file ? input.nextIntactFrame(damage.offset) : 0;
    }).catch((error) => (isDamage(error) ? undefined : Promise.reject(error)));
    if (offset !== undefined) return { file, offset };
  }
  return undefined;
}
