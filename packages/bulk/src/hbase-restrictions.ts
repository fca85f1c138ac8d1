import {
  describeRefused,
  isObeyed,
  type Refused,
  refusedAmong,
  type TableOptions,
  type TableSchema,
} from '@walship/cells';
import type { DescribedTable } from '@walship/hbase-client';
import { badArgument } from './errors.js';

/** What a table must be created with, to forbid what HBase's does. Throws if that cannot be done. */
export function restrictionsLike(theirs: DescribedTable): TableOptions {
  const refused = refusedIn(theirs);
  if (refused.length > 0) {
    const next = 'To import it without that, create the table here first.';
    throw badArgument(`The table in HBase has a restriction that would be lost. ${describeRefused(refused)} ${next}`);
  }
  return obeyedIn(theirs);
}

/** What HBase's table forbids and `ours` does not, in sentences. */
export function restrictionsLost(theirs: DescribedTable, ours: TableSchema): string[] {
  const { readOnly, attributes } = obeyedIn(theirs);
  const lost = [
    ...refusedIn(theirs).map(({ name }) => name),
    ...Object.keys(attributes).filter((name) => !isObeyed('table', name, ours.attributes[name] ?? '')),
    ...(readOnly && !ours.readOnly ? ['READONLY'] : []),
  ];
  return [...new Set(lost)].map((name) => `Table ${ours.name} has ${name} in HBase, which does not hold here.`);
}

function obeyedIn({ attributes }: DescribedTable): Required<Omit<TableOptions, 'regionBytesMax'>> {
  const obeyed = Object.entries(attributes).filter(([name, value]) => isObeyed('table', name, value));
  return { readOnly: attributes.READONLY?.toLowerCase() === 'true', attributes: Object.fromEntries(obeyed) };
}

function refusedIn({ attributes, families }: DescribedTable): Refused[] {
  return [...refusedAmong('table', attributes), ...families.flatMap((each) => refusedAmong('family', each.attributes))];
}
