import { WalshipError } from '@walship/base';

/** A test of an option's value, and what it asks for in words that follow "must be". */
export interface OptionRule {
  readonly expected: string;
  readonly isRequired?: boolean;
  accepts(value: unknown): boolean;
}

export const POSITIVE_INTEGER: OptionRule = {
  expected: 'a whole number above 0',
  accepts: (value) => Number.isSafeInteger(value) && (value as number) > 0,
};

/** Refuses an unknown, missing or wrong option by its name. It never shows a value, which may be a secret. */
export function checkOptions<T extends object>(
  owner: string,
  options: T,
  rules: Readonly<Record<keyof T, OptionRule>>,
): void {
  const names = Object.keys(rules).join(', ');
  const refuse = (problem: string): never => {
    throw new WalshipError('BAD_REQUEST', `${owner}: ${problem}.`);
  };
  if (typeof options !== 'object' || options === null) refuse(`give an object of options: ${names}`);
  for (const name of Object.keys(options)) {
    if (!Object.hasOwn(rules, name)) refuse(`unknown option '${name}'. The options are ${names}`);
  }
  for (const [name, { expected, isRequired, accepts }] of Object.entries<OptionRule>(rules)) {
    const value = options[name as keyof T];
    if (value === undefined ? isRequired : !accepts(value)) refuse(`option '${name}' must be ${expected}`);
  }
}

/** A library's error text made fit for status and logs. Leave out its `cause` too, which may hold the same. */
export function withoutSecrets(text: string, secrets: readonly (string | undefined)[]): string {
  // The longest first, or a secret that holds another would be left in part.
  const known = secrets.filter((secret): secret is string => !!secret).sort((a, b) => b.length - a.length);
  return known.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}
