import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'walship', 'promtool');
const PROGRAM = join(FOLDER, 'promtool');
/** Debian 12 has it in the server's package, whose installation would start a service. conda-forge's lacks it. */
const UNPACK = `apt-get download -qq promtool || apt-get download -qq prometheus
dpkg-deb --fsys-tarfile ./*.deb | tar -x --occurrence=1 --strip-components=3 ./usr/bin/promtool`;

/** The path of Debian's `promtool`. The first use unpacks it in the user's cache. */
export async function findPromtool(): Promise<string> {
  if (existsSync(PROGRAM)) return PROGRAM;
  mkdirSync(FOLDER, { recursive: true });
  const cwd = mkdtempSync(join(FOLDER, 'unpacking-'));
  try {
    await promisify(execFile)('sh', ['-ec', UNPACK], { cwd });
    renameSync(join(cwd, 'promtool'), PROGRAM);
    return PROGRAM;
  } catch (cause) {
    throw new Error(`Cannot unpack promtool. Run apt-get update, or put the program at ${PROGRAM}.`, { cause });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
