/**
 * In an exported CSV or TSV file, a leading apostrophe marks what a bare field cannot say: text that a spreadsheet
 * would run as a formula, a blank value as opposed to no cell, and binary data. The name of the key column tells an
 * importer that the file has such marks, so that an apostrophe in anyone else's file is left alone.
 */
import { isUtf8 } from 'node:buffer';
import type { Bytes } from '@walship/client';
import { badLine, shown } from './errors.js';

export const MARKED_KEY_COLUMN = 'WALSHIP_KEY_V1';
export const MARKED_KEY_COLUMN_OF_ANY_VERSION = /^WALSHIP_KEY_V\d+$/i;

const BINARY = "'base64:";
const NEEDS_MARK = /^'*(\s*([=+\-@＝＋－＠]|$)|[\t\r])|^'+base64:/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/i;

function needsMark(text: string): boolean {
  return NEEDS_MARK.test(text) && !NEGATIVE_NUMBER.test(text);
}

export function mark(bytes: Buffer): string {
  if (!isText(bytes)) return BINARY + bytes.toString('base64');
  const text = bytes.toString();
  return needsMark(text) ? `'${text}` : text;
}

export function unmark(field: string): Bytes {
  if (field[0] !== "'") return field;
  if (field.startsWith(BINARY)) return fromBase64(field.slice(BINARY.length));
  const text = field.slice(1);
  return needsMark(text) ? text : field;
}

/** A small counter is valid UTF-8 too, so control characters also make a value binary. */
export function isText(bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte < 0x20 && byte !== 0x09 && byte !== 0x0a && byte !== 0x0d) return false;
  }
  return isUtf8(bytes);
}

export function fromBase64(text: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  // The decoder passes over whatever it does not understand.
  if (bytes.toString('base64') !== text) throw badLine(`${shown(text)} is not base64.`);
  return bytes;
}
