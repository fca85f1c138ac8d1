import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, scratchFolder } from './scratch.js';
import { ServerProcess, startServer, type TestServer, tether } from './server-process.js';

const RELEASES = '/usr/lib/postgresql';
const run = promisify(execFile);

export interface Postgres extends TestServer {
  /** Of the superuser, with its password. */
  readonly url: string;
  /** The folder of its programs, such as pgbench. */
  readonly bin: string;
}

/** Starts Debian's PostgreSQL on a free loopback port and a scratch folder. `settings` are as in postgresql.conf. */
export async function startPostgres(settings: Readonly<Record<string, string>> = {}): Promise<Postgres> {
  const bin = (existsSync(RELEASES) ? readdirSync(RELEASES) : [])
    .map((release) => join(RELEASES, release, 'bin'))
    .findLast((folder) => existsSync(join(folder, 'initdb')));
  if (!bin) throw new Error('PostgreSQL is not installed. Run: apt-get install --no-install-recommends postgresql');
  const [port, password, scratch] = [await freePort(), randomBytes(12).toString('hex'), scratchFolder()];
  const server = await startServer(port, scratch, async () => {
    const [data, passwordFile] = [join(scratch.path, 'data'), join(scratch.path, 'password')];
    writeFileSync(passwordFile, password, { mode: 0o600 });
    const owner = process.getuid?.() === 0 ? await postgresUser() : undefined;
    if (owner) for (const path of [scratch.path, passwordFile]) chownSync(path, owner.uid, owner.gid);
    const options = { ...owner, cwd: scratch.path };
    const flags = ['--no-sync', '--no-locale', '-E', 'UTF8', '-U', 'walship', '-A', 'scram-sha-256'];
    await run(join(bin, 'initdb'), [...flags, '--pwfile', passwordFile, data], options);
    const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings };
    const command = [join(bin, 'postgres'), '-D', data, ...Object.entries(all).map(([key, to]) => `--${key}=${to}`)];
    const serves = (): Promise<boolean> =>
      run(join(bin, 'pg_isready'), ['-h', '127.0.0.1', '-p', `${port}`]).then(Boolean, () => false);
    // SIGQUIT writes nothing more, like a crash, and yet leaves no backend or shared memory behind.
    return new ServerProcess('PostgreSQL', [...tether('QUIT'), ...command], options, serves);
  });
  return { ...server, bin, url: `postgresql://walship:${password}@127.0.0.1:${port}/postgres` };
}

/** PostgreSQL refuses to run as root, and its package adds a user for it. */
async function postgresUser(): Promise<{ uid: number; gid: number }> {
  const [uid, gid] = await Promise.all(['-u', '-g'].map((flag) => run('id', [flag, 'postgres'])));
  return { uid: Number(uid.stdout), gid: Number(gid.stdout) };
}
