import type { Readable, Writable } from 'node:stream';
import type { Database } from '@walship/client';

export interface ShellOptions {
  /** Called once. The shell closes the database when it ends. */
  readonly connect: () => Promise<Database>;
  /** Gets a prompt if it and `stdout` are terminals. */
  readonly stdin: Readable & { readonly isTTY?: boolean };
  /** Results, and errors of commands, as in HBase. */
  readonly stdout: Writable & { readonly isTTY?: boolean };
  /** Only why the shell could not start or go on. */
  readonly stderr: Writable;
  /** Run first. Unless it calls `exit`, stdin is read after it. */
  readonly scriptFile?: string;
  /** No prompt, and the first error ends the shell with 1. */
  readonly nonInteractive?: boolean;
  /** Where the prompt keeps its history. Without it, nothing is kept. */
  readonly historyFile?: string;
  readonly version: string;
}
