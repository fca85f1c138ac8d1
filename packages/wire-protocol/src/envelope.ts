import { messageOf, WalshipError } from '@walship/base';
import { Packr } from 'msgpackr';
import { objectionToMessagePack } from './message-pack.js';

// Plain MessagePack maps, with no msgpackr extension, so that any language can read them.
const plain = { useRecords: false, encodeUndefinedAsNil: true, skipValues: [undefined] };
const packr = new Packr(plain);

/** Returns a view of a shared buffer: copy it before keeping it for long. Refuses what could not be unpacked. */
export function packEnvelope(value: unknown): Buffer {
  const bytes = packr.pack(value);
  const objection = objectionToMessagePack(bytes);
  if (objection) throw new WalshipError('TOO_LARGE', `A message ${objection}. Send less at once.`);
  return bytes;
}

/** Binary fields of the result are views of `bytes`. Throws `CORRUPT`. */
export function unpackEnvelope<T>(bytes: Buffer): T {
  const objection = objectionToMessagePack(bytes);
  if (objection) throw new WalshipError('CORRUPT', `An envelope ${objection}.`);
  try {
    return packr.unpack(bytes);
  } catch (cause) {
    throw new WalshipError('CORRUPT', `An envelope cannot be read: ${messageOf(cause)}.`, { cause });
  }
}
