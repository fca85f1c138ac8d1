import { createInterface, type Interface } from 'node:readline';
import { type Database, messageOf } from '@walship/client';
import { complete } from './completion.js';
import { HISTORY_LINES_MAX, History } from './history.js';
import { fromText } from './language/byte-string.js';
import { StatementReader } from './language/statement-reader.js';
import type { ShellOptions } from './options.js';
import type { Session } from './session.js';

/** The prompt on a terminal: editing, history, completion and Ctrl-C. */
export class Repl {
  readonly #session: Session;
  readonly #options: ShellOptions;
  readonly #reader: StatementReader;
  readonly #terminal: Interface;
  #history: History | undefined;
  /** Lines that were pasted or typed while a command ran. */
  #typedAhead: string[] = [];
  #wake: (() => void) | undefined;
  #isRunning = false;
  #isClosed = false;

  constructor(session: Session, db: Database, options: ShellOptions) {
    this.#session = session;
    this.#options = options;
    this.#reader = new StatementReader(session.variableNames);
    this.#withHistory(() => {
      if (options.historyFile) this.#history = new History(options.historyFile);
    });
    this.#terminal = createInterface({
      input: options.stdin,
      output: options.stdout,
      terminal: true,
      history: this.#history?.lines,
      historySize: HISTORY_LINES_MAX,
      completer: (line: string, done: (error: null, result: [string[], string]) => void) => {
        void complete(line, session, db).then((result) => done(null, result));
      },
    });
    this.#terminal.on('SIGINT', () => this.#interrupt());
    this.#terminal.on('SIGCONT', () => this.#terminal.prompt(true));
    this.#terminal.on('line', (line) => {
      this.#typedAhead.push(line);
      this.#wake?.();
    });
    this.#terminal.on('close', () => {
      this.#isClosed = true;
      this.#wake?.();
    });
    session.source = 'terminal';
    session.confirm = async (question) => /^y(es)?$/i.test((await this.#ask(`${question} (y/n) `))?.trim() ?? '');
  }

  async run(): Promise<void> {
    const { stdout, version } = this.#options;
    stdout.write(`walship shell ${version}. Type help for the commands, and exit to leave.\n\n`);
    try {
      for (let number = 1; ; number++) {
        const mark = this.#reader.isMidStatement ? '1*' : '0>';
        const line = await this.#ask(`walship:${String(number).padStart(3, '0')}:${mark} `);
        if (line === undefined) break;
        if (line.trim()) this.#withHistory(() => this.#history?.add(line));
        this.#isRunning = true;
        await this.#session.run(this.#reader.read(`${fromText(line)}\n`));
        this.#isRunning = false;
      }
      stdout.write('\n');
      await this.#session.run(this.#reader.finish());
    } finally {
      this.#terminal.close();
      this.#history?.close();
    }
  }

  /** The next line, or undefined at the end of input. */
  async #ask(prompt: string): Promise<string | undefined> {
    if (this.#typedAhead.length === 0 && !this.#isClosed) {
      this.#terminal.setPrompt(prompt);
      this.#terminal.prompt(true);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      this.#terminal.setPrompt('');
    }
    return this.#typedAhead.shift();
  }

  #interrupt(): void {
    this.#typedAhead = [];
    if (this.#isRunning) {
      this.#session.interrupt();
      return;
    }
    this.#reader.discard();
    this.#terminal.write('', { ctrl: true, name: 'e' });
    this.#options.stdout.write('^C\n');
    this.#terminal.write('', { ctrl: true, name: 'u' });
    this.#terminal.setPrompt(this.#terminal.getPrompt().replace('1* ', '0> '));
    this.#terminal.prompt();
  }

  /** A shell without history is better than none. */
  #withHistory(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#history = undefined;
      this.#options.stderr.write(`History is not being saved: ${messageOf(error)}\n`);
    }
  }
}
