import type { Cell, ColumnParts } from '@walship/client';
import { printable, toClientBytes, toText, withoutControls } from '../language/byte-string.js';
import { badArgument } from '../language/errors.js';
import { Float, inspect, quoted, type Value } from '../language/values.js';
import { mismatch, oneOf } from './readers.js';

export interface Column extends ColumnParts {
  /** As typed, in bytes, without any converter. */
  readonly name: string;
}

export interface ShownColumn extends Column {
  readonly converter?: ConverterName;
}

/** Each gives undefined for a value of another width, which is then shown as bytes. */
const CONVERTERS = {
  toStringBinary: printable,
  toString: (value: Buffer) => withoutControls(value.toString()).replaceAll('\n', '\\x0A'),
  toHex: (value: Buffer) => value.toString('hex'),
  toBoolean: (value: Buffer) => (value.length === 1 ? String(value[0] !== 0) : undefined),
  toShort: (value: Buffer) => (value.length === 2 ? String(value.readInt16BE()) : undefined),
  toInt: (value: Buffer) => (value.length === 4 ? String(value.readInt32BE()) : undefined),
  toLong: (value: Buffer) => (value.length === 8 ? String(value.readBigInt64BE()) : undefined),
  toFloat: (value: Buffer) => (value.length === 4 ? inspect(new Float(shortest(value.readFloatBE()))) : undefined),
  toDouble: (value: Buffer) => (value.length === 8 ? inspect(new Float(value.readDoubleBE())) : undefined),
};

export type ConverterName = keyof typeof CONVERTERS;

export const converter = oneOf(...(Object.keys(CONVERTERS) as ConverterName[]));

const MARKER_NAMES = {
  deleteVersion: 'Delete',
  deleteColumn: 'DeleteColumn',
  deleteFamily: 'DeleteFamily',
  deleteFamilyVersion: 'DeleteFamilyVersion',
};

/** `family` or `family:qualifier`, where the qualifier may hold colons of its own. */
export function column(value: Value, what: string): Column {
  const colon = typeof value === 'string' ? value.indexOf(':') : 0;
  if (typeof value !== 'string' || value === '' || colon === 0) throw mismatch(what, "'family:qualifier'", value);
  if (colon < 0) return { name: value, family: toText(value), qualifier: undefined };
  return { name: value, family: toText(value.slice(0, colon)), qualifier: toClientBytes(value.slice(colon + 1)) };
}

/** A column to read. A third part is taken off only if it names a converter. */
export function shownColumn(value: Value, what: string): ShownColumn {
  const text = typeof value === 'string' ? value : '';
  const name = text.slice(0, Math.max(text.lastIndexOf(':'), 0));
  const parts = name.includes(':') ? /^(?:c\((.*)\)\.)?(\w+)$/s.exec(text.slice(name.length + 1)) : null;
  const [, javaClass, method] = parts ?? [];
  const isConverter = Object.hasOwn(CONVERTERS, method);
  if (javaClass !== undefined && !(isConverter && /(^|\.)Bytes$/.test(javaClass))) {
    throw badArgument(`${quoted(value)} names Java code. The converters are ${Object.keys(CONVERTERS).join(', ')}.`);
  }
  return isConverter ? { ...column(name, what), converter: method as ConverterName } : column(value, what);
}

export function partsOf({ family, qualifier }: Column): ColumnParts {
  return { family, qualifier };
}

/** How `get` and `scan` write keys and cells. */
export class CellFormat {
  readonly #converters: Map<string, ConverterName>;
  readonly #formatter: ConverterName;

  constructor(columns: readonly ShownColumn[], formatter: ConverterName = 'toStringBinary') {
    this.#converters = new Map(columns.flatMap(({ name, converter }) => (converter ? [[name, converter]] : [])));
    this.#formatter = formatter;
  }

  /** A row key or qualifier, which only a formatter for text applies to. */
  key(bytes: Buffer): string {
    return this.#formatter === 'toString' ? CONVERTERS.toString(bytes) : printable(bytes);
  }

  column({ family, qualifier }: Cell): string {
    return `${family}:${this.key(qualifier)}`;
  }

  content({ type, family, qualifier, timestamp, value }: Cell, lengthMax = -1): string {
    const own = this.#converters.size > 0 && this.#converters.get(`${family}:${qualifier.toString('latin1')}`);
    const text =
      type === 'put'
        ? `timestamp=${timestamp}, value=${CONVERTERS[own || this.#formatter](value) ?? printable(value)}`
        : `timestamp=${timestamp}, type=${MARKER_NAMES[type]}`;
    return lengthMax < 0 ? text : text.slice(0, lengthMax);
  }
}

/** The decimal with the fewest digits that is the same 32-bit float. */
function shortest(float: number): number {
  for (let digits = 1; digits < 10; digits++) {
    const decimal = Number(float.toPrecision(digits));
    if (Math.fround(decimal) === float) return decimal;
  }
  return float;
}
