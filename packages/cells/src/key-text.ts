/** Row keys as people read and type them. */
import { printable } from './bytes.js';

/** `\xNN` is a byte, as the shell prints it. */
export function unescaped(text: string): Buffer {
  const parts = text.split(/\\x([\da-f]{2})/i);
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 ? 'hex' : 'utf8')));
}

/** For `JSON.stringify`. `value` has been through `toJSON` already, which makes a list of numbers of a key. */
export function asText(this: Record<string, unknown>, field: string, value: unknown): unknown {
  const original = this[field];
  if (Buffer.isBuffer(original)) return printable(original);
  return value instanceof Error ? value.message : value;
}
