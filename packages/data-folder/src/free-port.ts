/** A coordinator that takes a free port has another key at each start. Its servers must know that this is no move. */
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { coordinatorDir, readIdentity } from './data-dir.js';

function notePath(dataDir: string): string {
  return join(coordinatorDir(dataDir), 'free-port.json');
}

/** Call it once the folder's coordinator runs, with the port that was asked for. */
export function notePort(dataDir: string, port: number): Promise<void> {
  const path = notePath(dataDir);
  return port === 0 ? writeFile(path, '{"format":1}\n', { mode: 0o600 }) : rm(path, { force: true });
}

/** Whether the folder hosts its coordinator, on a port that was chosen for it. */
export async function ownsPort(dataDir: string): Promise<boolean> {
  return (await readIdentity(dataDir))?.hostsCoordinator === true && !existsSync(notePath(dataDir));
}
