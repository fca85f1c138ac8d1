/** Judges settings and attributes by the table of restrictions: each is harmless, obeyed, or refused by name. */
import { refuse, shown } from '@walship/base';
import { NEVER_SPLITS, type Place, RESTRICTIONS, type Restriction, SPLIT_POLICY_KEY } from './restriction-table.js';
import type { Attributes, TableSchema } from './schema.js';

export interface Refused {
  readonly name: string;
  /** The name, with its value unless that may be a secret. */
  readonly what: string;
  readonly instead: string;
}

const RULES = RESTRICTIONS.map((restriction) => {
  const names = restriction.names.split(/\s+/);
  const source = names.join('|').replaceAll('.', '\\.').replaceAll('*', '.*');
  return { ...restriction, spellings: names, pattern: new RegExp(`^(${source})$`, 'is') };
});

export function restrictionOn(name: string): Restriction | undefined {
  return ruleFor(name);
}

/** Whether the attribute forbids something, and takes effect there. */
export function isObeyed(place: Place, name: string, value: string): boolean {
  const { obeyed, spellings = [] } = ruleFor(name) ?? {};
  // In another letter case the name would never be looked up.
  return (
    obeyed !== undefined &&
    spellings.includes(name) &&
    obeyed.places.includes(place) &&
    obeyed.values.test(value.trim())
  );
}

/** Those of `given` that would be ignored there. `listenHost` is the servers' address, where that is known. */
export function refusedAmong(place: Place, given: Attributes, listenHost?: string): Refused[] {
  return Object.entries(given).flatMap(([name, text]) => {
    const [rule, value] = [ruleFor(name), text.trim()];
    if (!rule || value === '' || rule.harmless?.test(value, listenHost) || isObeyed(place, name, value)) return [];
    return { name, what: rule.harmless ? `${name} = ${shown(value)}` : name, instead: rule.instead };
  });
}

/** Names them all, with each piece of advice once. */
export function describeRefused(refused: readonly Refused[]): string {
  const sentences = [...new Set(refused.map(({ instead }) => instead))].map((instead) => {
    const names = refused.filter((each) => each.instead === instead).map(({ what }) => what);
    return `${names.join(', ')} ${names.length === 1 ? 'is' : 'are'} not supported. ${instead}`;
  });
  return sentences.join(' ');
}

/** What is `held` already passes, so that a schema from an earlier version can be read and sent back. */
export function checkRestrictions(place: Place, given: Attributes, held: Attributes = {}): void {
  const refused = refusedAmong(place, given).filter(({ name }) => given[name] !== held[name]);
  if (refused.length > 0) refuse(describeRefused(refused));
}

/** For copying a schema that an earlier version stored: it without what a new table refuses, and that. */
export function withoutRefused(schema: TableSchema): { schema: TableSchema; refused: Refused[] } {
  const refused: Refused[] = [];
  const strip = <Owner extends { readonly attributes: Attributes }>(place: Place, owner: Owner): Owner => {
    const found = refusedAmong(place, owner.attributes);
    refused.push(...found);
    const kept = Object.entries(owner.attributes).filter(([key]) => !found.some(({ name }) => name === key));
    return { ...owner, attributes: Object.fromEntries(kept) };
  };
  const table = strip('table', schema);
  return { schema: { ...table, families: schema.families.map((family) => strip('family', family)) }, refused };
}

/** The attribute or setting that forbids the table's regions to split, if any. As in HBase, its own policy comes first. */
export function splitsForbiddenBy({ attributes }: TableSchema, serversPolicy: string | undefined): string | undefined {
  if (isObeyed('table', 'SPLIT_ENABLED', attributes.SPLIT_ENABLED ?? '')) return 'its SPLIT_ENABLED';
  const own = ['SPLIT_POLICY', SPLIT_POLICY_KEY].find((name) => attributes[name]?.trim());
  if (!NEVER_SPLITS.test((own ? attributes[own] : (serversPolicy ?? '')).trim())) return undefined;
  return own ? `its ${own}` : `the servers' ${SPLIT_POLICY_KEY}`;
}

function ruleFor(name: string): (typeof RULES)[number] | undefined {
  return RULES.find(({ pattern }) => pattern.test(name.trim()));
}
