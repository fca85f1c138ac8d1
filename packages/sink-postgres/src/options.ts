import { checkOptions, staysOnMachine } from '@walship/replication-sink';
import { IDENTIFIER_BYTES_MAX } from './names.js';

export interface PostgresSinkOptions {
  /** `postgresql://user:password@host:port/database`, with parameters such as `sslrootcert`. Another machine needs `sslmode`. */
  readonly url: string;
  /** The PostgreSQL schema for one cluster's mirrors. It is created if missing. Default `walship`. */
  readonly schema?: string;
}

export function checkPostgresOptions(options: PostgresSinkOptions): void {
  checkOptions('postgresSink', options, {
    url: {
      isRequired: true,
      expected: 'a URL like postgresql://user:password@host:port/database, its password percent-encoded',
      accepts: (url) => typeof url === 'string' && isPostgresUrl(url),
    },
    schema: {
      expected: `a name of 1 to ${IDENTIFIER_BYTES_MAX} bytes that does not start with pg_`,
      accepts: (name) =>
        typeof name === 'string' && /^(?!pg_)[^\0]+$/.test(name) && Buffer.byteLength(name) <= IDENTIFIER_BYTES_MAX,
    },
  });
  const protection = {
    expected:
      'given ?sslmode=verify-full for another machine, or ?sslmode=disable, which shows the data to the network',
    accepts: () => !leavesUnprotectedByDefault(new URL(options.url)),
  };
  checkOptions('postgresSink', { url: options.url }, { url: protection });
}

/** Unlike libpq, `pg` does not even try TLS unless it is told to. The host is found as `pg` finds it. */
function leavesUnprotectedByDefault({ hostname, searchParams }: URL): boolean {
  const host = searchParams.get('host') || decodeURIComponent(hostname) || process.env.PGHOST || 'localhost';
  const hasChosen = ['sslmode', 'ssl', 'sslrootcert'].some((name) => searchParams.get(name)) || process.env.PGSSLMODE;
  return !hasChosen && !host.startsWith('/') && !staysOnMachine(host);
}

export function secretsOf(url: string): string[] {
  const { password, searchParams } = new URL(url);
  return [url, password, decodeURIComponent(password), ...searchParams.getAll('password')];
}

function isPostgresUrl(url: string): boolean {
  try {
    secretsOf(url);
    // An '@' past the host is the sign of a password that was cut short, whose rest would show as the database's name.
    const { protocol, pathname, hash } = new URL(url);
    return /^postgres(ql)?:$/.test(protocol) && !`${pathname}${hash}`.includes('@');
  } catch {
    return false;
  }
}
