import { type Logger, messageOf } from '@walship/base';

const HIDDEN = '***';
const TEXT_LENGTH_MAX = 500;
const SECRET_NAME = /pass(?:word|wd|phrase)|secret|token|credential|signature|(?:api|access|private)[-_]?key/i;
/** A password may hold anything, so only what reads as a port is taken not to be one. */
const URL_PASSWORD = /(?<=:\/\/)[^\s/:@[]*:(?!\d+[/?#])\S+(?=@)/;
const PATTERNS = [
  new RegExp(URL_PASSWORD, 'g'),
  /(?<=:\/\/)[^\s/]+(?=@)/g,
  new RegExp(`(?<=(?:${SECRET_NAME.source}|\\bsig|\\bkey)=)[^\\s&;,]+`, 'gi'),
  new RegExp(`(?<=(?:${SECRET_NAME.source})["']?: ?["'])[^"']+`, 'gi'),
  /(?<=\b(?:Bearer|Basic) |whsec_)[\w.~+/=-]{8,}/g,
];
/** Shorter values would hide ordinary words. */
const ENVIRONMENT_SECRET_LENGTH_MIN = 8;

export function hasUrlPassword(text: string): boolean {
  return URL_PASSWORD.test(text);
}

/** Hides what looks like a credential, and the values of environment variables that are named like one. */
function redact(text: string): string {
  let safe = text;
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (value.length >= ENVIRONMENT_SECRET_LENGTH_MIN && SECRET_NAME.test(name)) safe = safe.replaceAll(value, HIDDEN);
  }
  return PATTERNS.reduce((rest, pattern) => rest.replace(pattern, HIDDEN), safe);
}

/** One line for status and logs, out of anything that a sink may throw. */
export function describeFailure(error: unknown): string {
  try {
    const causes = error instanceof AggregateError ? error.errors.slice(0, 1) : [(error as Error)?.cause];
    const [message, cause = ''] = [error, ...causes.filter(Boolean)].map(messageOf);
    const text = message.includes(cause) ? message : `${message} (${cause})`;
    return redact(text).replace(/\s+/g, ' ').trim().slice(0, TEXT_LENGTH_MAX) || 'The sink gave no reason.';
  } catch {
    return 'The sink threw a value that cannot be shown.';
  }
}

/** The logger that a sink is given. */
export function redactingLogger(logger: Logger, peer: string): Logger {
  const safely = (name: string, value: unknown): unknown => {
    if (SECRET_NAME.test(name) || /^authorization$/i.test(name)) return HIDDEN;
    if (value instanceof Error) return describeFailure(value);
    return typeof value === 'string' || typeof value === 'bigint' ? redact(`${value}`) : value;
  };
  const at =
    (level: keyof Logger): Logger['info'] =>
    (fields, message) =>
      logger[level]({ ...JSON.parse(JSON.stringify({ ...fields }, safely)), peer }, redact(`${message}`));
  return { info: at('info'), warn: at('warn'), error: at('error') };
}
