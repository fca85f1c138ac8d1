import {
  type Attributes,
  COMPRESSIONS,
  FAMILY_TUNING,
  type FamilySchema,
  type FamilySettings,
  FOREVER,
  restrictionOn,
  TABLE_TUNING,
  type TableOptions,
  type TableSchema,
} from '@walship/client';
import { badArgument } from '../language/errors.js';
import { type Hash, quoted, type Value } from '../language/values.js';
import {
  atLeast,
  flag,
  mismatch,
  oneOf,
  type Read,
  type Reader,
  readOptions,
  refused,
  scalarText,
  text,
  textHash,
  tuning,
} from './readers.js';

function tuningReaders(names: string[]): Record<never, Reader<undefined>> {
  return Object.fromEntries(names.map((name) => [name, tuning]));
}

/** Also reads what describe prints, so that its lines can be pasted into create. */
function ttlSeconds(value: Value, name: string): number {
  if (typeof value !== 'string') return atLeast(1)(value, name);
  if (value.toUpperCase() === 'FOREVER') return FOREVER;
  const seconds = /^(\d+)( SECONDS?( \(.*\))?)?$/i.exec(value)?.[1];
  if (seconds === undefined) throw mismatch(name, "a number of seconds, or 'FOREVER'", value);
  return atLeast(1)(seconds, name);
}

function scope(value: Value, name: string): 0 | 1 {
  if (!['0', '1'].includes(scalarText(value, name))) throw mismatch(name, '0 or 1', value);
  return Number(value) as 0 | 1;
}

/** For an option that can never be obeyed, with the advice that the master would give. */
function restricted(name: string): Reader<undefined> {
  return refused(restrictionOn(name)?.instead ?? '');
}

const FREE_ATTRIBUTES = { METADATA: textHash, CONFIGURATION: textHash, CONFIG: textHash };

export const FAMILY_OPTIONS = {
  NAME: text,
  VERSIONS: atLeast(1),
  MIN_VERSIONS: atLeast(0),
  TTL: ttlSeconds,
  REPLICATION_SCOPE: scope,
  COMPRESSION: oneOf(...COMPRESSIONS),
  ...FREE_ATTRIBUTES,
  ...tuningReaders(FAMILY_TUNING),
  NEW_VERSION_BEHAVIOR: tuning,
  KEEP_DELETED_CELLS: refused('A deleted cell cannot be read at any time range.', /^false$/i),
  ENCRYPTION: restricted('ENCRYPTION'),
  ENCRYPTION_KEY: restricted('ENCRYPTION_KEY'),
};

export const TABLE_OPTIONS = {
  READONLY: flag,
  MAX_FILESIZE: atLeast(1),
  ...FREE_ATTRIBUTES,
  ...tuningReaders(TABLE_TUNING),
  COPROCESSOR: restricted('COPROCESSOR'),
  coprocessor: restricted('coprocessor'),
};

export function familyOf(given: Hash): [string, FamilySettings] {
  const options = readOptions(given, FAMILY_OPTIONS, `family ${quoted(given.get('NAME') ?? null)}`);
  const settings = {
    versions: options.VERSIONS,
    minVersions: options.MIN_VERSIONS,
    ttlSeconds: options.TTL,
    replicationScope: options.REPLICATION_SCOPE,
    compression: options.COMPRESSION,
    attributes: attributesOf(given, options, FAMILY_TUNING),
  };
  return [
    options.NAME as string,
    Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)),
  ];
}

/** Reads the table's own options, and any `more` that the command takes among them. */
export function tableOptionsOf<More extends Record<string, Reader<unknown>>>(
  given: Hash,
  more: More,
): [TableOptions, Partial<Read<More>>] {
  for (const key of given.keys()) {
    if (Object.hasOwn(FAMILY_OPTIONS, key) && !Object.hasOwn(TABLE_OPTIONS, key)) {
      throw badArgument(`${key} belongs to a family. Put it beside the family's name: {NAME => 'f1', ${key} => ...}`);
    }
  }
  const options = readOptions(given, { ...TABLE_OPTIONS, ...more }, 'a table') as Partial<Read<typeof TABLE_OPTIONS>>;
  const attributes = attributesOf(given, options, TABLE_TUNING);
  return [
    { readOnly: options.READONLY, regionBytesMax: options.MAX_FILESIZE, attributes },
    options as Partial<Read<More>>,
  ];
}

function attributesOf(
  given: Hash,
  options: Partial<Read<typeof FREE_ATTRIBUTES>>,
  tuned: string[],
): Attributes | undefined {
  const entries = Object.entries({ ...options.METADATA, ...options.CONFIGURATION, ...options.CONFIG });
  for (const [key, value] of given) if (tuned.includes(key)) entries.push([key, scalarText(value, key)]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function describeFamily(family: FamilySchema): string {
  const own = {
    NAME: family.name,
    VERSIONS: family.versions,
    MIN_VERSIONS: family.minVersions,
    TTL: describeTtl(family.ttlSeconds),
    REPLICATION_SCOPE: family.replicationScope,
    COMPRESSION: family.compression,
  };
  return describeAttributes(own, family.attributes, FAMILY_TUNING);
}

export function describeTable({ name, readOnly, regionBytesMax, attributes }: TableSchema): string {
  const own = { ...(readOnly && { READONLY: true }), ...(regionBytesMax > 0 && { MAX_FILESIZE: regionBytesMax }) };
  const described = describeAttributes(own, attributes, TABLE_TUNING);
  return described === '{}' ? name : `${name}, {TABLE_ATTRIBUTES => ${described}}`;
}

function describeAttributes(own: object, attributes: Attributes, tuned: string[]): string {
  const entries = Object.entries(attributes);
  const named = [...Object.entries(own), ...entries.filter(([key]) => tuned.includes(key))];
  const parts = named.map(([key, value]) => `${key} => ${singleQuoted(String(value))}`);
  const free = entries.filter(([key]) => !tuned.includes(key)).map((pair) => pair.map(singleQuoted).join(' => '));
  if (free.length > 0) parts.push(`METADATA => {${free.join(', ')}}`);
  return `{${parts.join(', ')}}`;
}

export function singleQuoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

function describeTtl(seconds: number): string {
  if (seconds === FOREVER) return 'FOREVER';
  const counted = (count: number, unit: string): string => `${count} ${unit}${count === 1 ? '' : 'S'}`;
  if (seconds < 60) return counted(seconds, 'SECOND');
  const counts = {
    DAY: seconds / 86_400,
    HOUR: (seconds / 3600) % 24,
    MINUTE: (seconds / 60) % 60,
    SECOND: seconds % 60,
  };
  const parts = Object.entries(counts).flatMap(([unit, count]) => (count >= 1 ? counted(Math.floor(count), unit) : []));
  return `${seconds} SECONDS (${parts.join(' ')})`;
}
