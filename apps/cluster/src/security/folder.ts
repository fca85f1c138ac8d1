/** The security folder. docs/formats/security.md describes its files. */
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Configuration } from '../config/load.js';
import { syncWayTo } from '../data-dir.js';
import { SetupError } from '../errors.js';

export const FILES = {
  trusted: 'ca.pem',
  authority: 'ca-key.pem',
  server: 'server.pem',
  own: 'cluster.credential',
  admin: 'admin.credential',
} as const;

/** How often a running process reads the folder again. A change made on another host raises no event on this one. */
export const REREAD_MS = 2000;

export function securityDir({ dataDir, settings }: Pick<Configuration, 'dataDir' | 'settings'>): string {
  return resolve(settings['walship.security.dir'] ?? join(dataDir, 'security'));
}

/** Either file counts, so that losing one stops a server and does not leave it open. */
export function isSecured(folder: string): boolean {
  return existsSync(join(folder, FILES.own)) || existsSync(join(folder, FILES.server));
}

export function checkSecured(folder: string): void {
  if (isSecured(folder)) return;
  const next = "Give the cluster's data folder as --data, or run 'walship security init' first.";
  throw new SetupError('BAD_SECURITY_DIR', `${folder} holds no certificates or credentials. ${next}`);
}

/** Whole or not at all, since running servers read these files at any moment. `create` fails with EEXIST. */
export async function writePrivate(path: string, text: string, how: 'create' | 'replace' = 'replace'): Promise<void> {
  const draft = join(dirname(path), `.draft-${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await (how === 'create' ? link : rename)(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  await syncWayTo(dirname(path));
}
