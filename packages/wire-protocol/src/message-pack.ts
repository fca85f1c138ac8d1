import { ENVELOPE_DEPTH_MAX, ENVELOPE_VALUES_MAX, readU16, readU32 } from '@walship/cells';

/** The one extension in MessagePack's own standard, which is how a `Date` given by mistake reaches its refusal. */
const TIMESTAMP = 0xff;
/** For each array or map around the one in hand, how many of its values are still to come. */
const outer = new Int32Array(ENVELOPE_DEPTH_MAX);

/**
 * Why these bytes are not one value of plain MessagePack within the limits, if they are not. msgpackr has no limits, and
 * always obeys its own extensions, with which a few hundred bytes describe more objects than could ever be walked.
 */
export function objectionToMessagePack(bytes: Uint8Array): string | undefined {
  let at = 0;
  let values = 1;
  for (let left = 1, depth = 0; left > 0; ) {
    if (at >= bytes.length) return 'is cut short';
    const code = bytes[at++];
    let items = 0;
    left--;
    if (code < 0x80 || code >= 0xe0) {
      // A small integer is its own code.
    } else if (code < 0x90) items = 2 * (code - 0x80);
    else if (code < 0xa0) items = code - 0x90;
    else if (code < 0xc0) at += code - 0xa0;
    else if (code >= 0xdc) {
      const isLong = code % 2 === 1;
      items = (isLong ? readU32(bytes, at) : readU16(bytes, at)) * (code >= 0xde ? 2 : 1);
      at += isLong ? 4 : 2;
    } else {
      const size = bytesAfter(code, bytes, at);
      if (size < 0) return 'is not plain MessagePack';
      at += size;
    }
    if (items > 0) {
      values += items;
      if (values > ENVELOPE_VALUES_MAX) return `holds over ${ENVELOPE_VALUES_MAX} values`;
      if (depth === ENVELOPE_DEPTH_MAX) return `nests over ${ENVELOPE_DEPTH_MAX} deep`;
      outer[depth++] = left;
      left = items;
    }
    while (left === 0 && depth > 0) left = outer[--depth];
  }
  if (at === bytes.length) return undefined;
  return at > bytes.length ? 'is cut short' : 'has bytes past its end';
}

/** How much follows the code of a value that holds no others, or -1 for a code that is not allowed. */
function bytesAfter(code: number, bytes: Uint8Array, at: number): number {
  switch (code) {
    case 0xc0:
    case 0xc2:
    case 0xc3:
      return 0;
    case 0xcc:
    case 0xd0:
      return 1;
    case 0xcd:
    case 0xd1:
      return 2;
    case 0xca:
    case 0xce:
    case 0xd2:
      return 4;
    case 0xcb:
    case 0xcf:
    case 0xd3:
      return 8;
    case 0xc4:
    case 0xd9:
      return 1 + (bytes[at] | 0);
    case 0xc5:
    case 0xda:
      return 2 + readU16(bytes, at);
    case 0xc6:
    case 0xdb:
      return 4 + readU32(bytes, at);
    case 0xd4:
    case 0xd6:
    case 0xd7:
      return bytes[at] === TIMESTAMP ? 1 + 2 ** (code - 0xd4) : -1;
    case 0xc7:
      return bytes[at] === 12 && bytes[at + 1] === TIMESTAMP ? 14 : -1;
    default:
      return -1;
  }
}
