import { isIP, isIPv6 } from 'node:net';
import { fileURLToPath } from 'node:url';
import { TIMER_MS_MAX } from '@walship/base';

/** How a setting's text is read. */
export interface ValueType<T> {
  /** Completes "must be". */
  readonly expected: string;
  /** Undefined for a text that is not such a value. */
  parse(text: string): T | undefined;
}

export function integer(min: number, max: number, unit = ''): ValueType<number> {
  const range = max >= TIMER_MS_MAX ? `${min} or more` : `from ${min} to ${max}`;
  return {
    expected: `a whole number${unit && ` of ${unit}`}, ${range}`,
    parse(text) {
      const value = /^([+-]?\d+|0x[\da-f]+)$/i.test(text) ? Number(text) : Number.NaN;
      return value >= min && value <= max ? value : undefined;
    },
  };
}

export const count = (min: number): ValueType<number> => integer(min, Number.MAX_SAFE_INTEGER);
export const bytes = (min: number): ValueType<number> => integer(min, Number.MAX_SAFE_INTEGER, 'bytes');
export const port = (min: number): ValueType<number> => integer(min, 65535);

export function milliseconds(min: number): ValueType<number> {
  return { ...integer(min, TIMER_MS_MAX), expected: `a whole number of milliseconds, from ${min} to 24 days` };
}

export const share: ValueType<number> = {
  expected: 'a number above 0 and at most 1',
  parse(text) {
    // Java writes a float as 0.1f.
    const value = Number(text.replace(/f$/i, ''));
    return value > 0 && value <= 1 ? value : undefined;
  },
};

export const boolean: ValueType<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

export function oneOf<const T extends string>(...choices: T[]): ValueType<T> {
  return {
    expected: `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice === text.toLowerCase()),
  };
}

export const className: ValueType<string> = {
  expected: "the name of a class of HBase's",
  parse: (text) => (/^[\w.$]+$/.test(text) ? text : undefined),
};

export const hostList: ValueType<string> = {
  expected: 'hosts separated by commas, each with an optional :port',
  parse: (text) => (/^[^\s,]+(\s*,\s*[^\s,]+)*$/.test(text) ? text.replace(/\s/g, '') : undefined),
};

export const host: ValueType<string> = {
  expected: 'a name or address that others can connect to',
  parse: (text) => ((/^[\w.-]+$/.test(text) || isIPv6(text)) && !/^[0.:]+$/.test(text) ? text : undefined),
};

export const subnetList: ValueType<string> = {
  expected: 'IP addresses or subnets such as 10.0.1.0/24, separated by commas',
  parse(text) {
    const entries = text.split(',').map((entry) => entry.trim());
    const isSubnet = (entry: string): boolean => {
      const [, address = '', bits = 1] = /^([^/%]+)(?:\/([1-9]\d*))?$/.exec(entry) ?? [];
      return isIP(address) > 0 && Number(bits) <= (isIPv6(address) ? 128 : 32);
    };
    return entries.every(isSubnet) ? entries.join() : undefined;
  },
};

export const znode: ValueType<string> = {
  expected: 'a znode path such as /hbase',
  parse: (text) => (/^(\/[^/:]+)+$/.test(text) ? text : undefined),
};

export const folder: ValueType<string> = {
  expected: 'a path or a file:// URL on a local or mounted filesystem (hdfs:// and object stores are not supported)',
  parse(text) {
    if (!/^file:|^[a-z][a-z\d+.-]+:\//i.test(text)) return text || undefined;
    try {
      return fileURLToPath(text);
    } catch {
      return undefined;
    }
  },
};
