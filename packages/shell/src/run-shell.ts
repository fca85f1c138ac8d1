import { type FileHandle, open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { type Database, messageOf } from '@walship/client';
import { Exit } from './kernel.js';
import { withoutControls } from './language/byte-string.js';
import { StatementReader } from './language/statement-reader.js';
import type { ShellOptions } from './options.js';
import { Output } from './output.js';
import { Repl } from './repl.js';
import { Session, type Source } from './session.js';

const SCRIPT_CHUNK_BYTES = 256 * 1024;
const CLOSE_TIMEOUT_MS = 1000;

/** Runs the shell until its input ends or says `exit`, and resolves to the exit code. */
export async function runShell(options: ShellOptions): Promise<number> {
  const { stdin, stdout, stderr, scriptFile, nonInteractive = false, version } = options;
  const out = new Output(stdout);
  let script: FileHandle | undefined;
  let db: Database | undefined;
  let code = 0;
  let failure: unknown;
  try {
    if (scriptFile !== undefined) script = await openScript(scriptFile);
    db = await options.connect();
    const session = new Session({ db, out, version, stopsOnError: nonInteractive });
    if (script) await runStream(session, 'file', script.createReadStream({ highWaterMark: SCRIPT_CHUNK_BYTES }));
    if (stdin.isTTY && stdout.isTTY && !nonInteractive) await new Repl(session, db, options).run();
    else if (!(script && stdin.isTTY)) await runStream(session, 'pipe', stdin);
  } catch (error) {
    if (error instanceof Exit) code = error.code;
    else failure = error;
  } finally {
    await script?.close();
    // Every write has been waited for. Only a call abandoned by Ctrl-C can still be open.
    await db?.close({ timeoutMs: CLOSE_TIMEOUT_MS });
  }
  if (out.failure && !['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(out.failure.code ?? '')) {
    failure ??= `Cannot write the output: ${out.failure.message}`;
  }
  if (failure === undefined) return code;
  stderr.write(`ERROR: ${withoutControls(messageOf(failure))}\n`);
  return 1;
}

async function openScript(path: string): Promise<FileHandle> {
  const file = await open(path).catch((error) => {
    throw new Error(`Cannot read the script ${path}: ${error.code === 'ENOENT' ? 'no such file.' : error.message}`);
  });
  if (!(await file.stat()).isDirectory()) return file;
  await file.close();
  throw new Error(`Cannot read the script ${path}: it is a folder.`);
}

async function runStream(session: Session, source: Source, input: Readable): Promise<void> {
  const reader = new StatementReader(session.variableNames);
  session.source = source;
  for await (const chunk of input) {
    await session.run(reader.read((Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk)).toString('latin1')));
  }
  await session.run(reader.finish());
}
