import { intersectRanges, prefixRange, unescaped } from '@walship/cells';
import { type PageQuery, printable, type TableSchema } from '@walship/client';
import type { Column } from '@walship/wire-protocol';
import { badArgument } from '../errors.js';

export interface SelectionOptions {
  readonly start?: string;
  readonly stop?: string;
  readonly prefix?: string;
  readonly columns?: string;
}

export function columnsOf({ columns }: SelectionOptions, schema: TableSchema): Column[] | undefined {
  return columns?.split(',').map((text) => {
    const [, family, qualifier] = /^([^:]*)(?::(.*))?$/s.exec(text.trim()) as (string | undefined)[];
    const known = schema.families.find(({ name }) => name === family);
    if (known) return { family: known.name, qualifier: qualifier === undefined ? undefined : unescaped(qualifier) };
    const families = schema.families.map(({ name }) => name).join(', ');
    throw badArgument(
      `--columns takes family or family:qualifier, not '${text}'. Table ${schema.name} has ${families}.`,
    );
  });
}

export function rangeOf({ start = '', stop = '', prefix = '' }: SelectionOptions): PageQuery {
  const first = unescaped(prefix);
  const bounds = { start: unescaped(start), stop: unescaped(stop) };
  const range = intersectRanges(bounds, prefixRange(first));
  if (range) return range;
  const within = prefix && ` and begin with '${printable(first)}'`;
  throw badArgument(`No key can lie from '${printable(bounds.start)}' up to '${printable(bounds.stop)}'${within}.`);
}
