import { type ChildProcess, fork } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Fault, Message, Stint } from './target.js';

const HEAP_MEGABYTES = 512;
const FAULTS_MAX = 20;
const STDERR_SHOWN = 2000;
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export interface Outcome {
  /** How many cases were parsed without an error. */
  readonly accepted: number;
  readonly faults: readonly Fault[];
}

/** Runs cases in another process, so that a crash, a full heap or an endless loop can be seen and pinned to its case. */
export class Fuzzer {
  readonly #folder = mkdtempSync(join(tmpdir(), 'walship-fuzz-'));
  readonly #progress = join(this.#folder, 'progress');
  readonly #catalogue: string;
  readonly #patienceSeconds: number;
  #runner: ChildProcess | undefined;

  /** A case takes milliseconds. One that is still running after `patienceSeconds` is a hang. */
  constructor({ catalogue = pathOf('catalogue.ts'), patienceSeconds = 30 } = {}) {
    this.#catalogue = catalogue;
    this.#patienceSeconds = patienceSeconds;
  }

  /** Stops early at a crash or a hang, or after many faults. */
  async run(stint: Stint): Promise<Outcome> {
    writeFileSync(this.#progress, '');
    this.#runner ??= this.#start();
    const runner = this.#runner;
    const faults: Fault[] = [];
    const caseInHand = (): number => Number.parseInt(readFileSync(this.#progress, 'latin1'), 10);
    let [last, stillSeconds, stderr] = [Number.NaN, 0, ''];
    // Ticks are counted, and not the time, so a machine that was suspended shows no hang.
    const watchdog = setInterval(() => {
      const index = caseInHand();
      stillSeconds = index === last ? stillSeconds + 1 : 0;
      last = index;
      if (stillSeconds >= this.#patienceSeconds) runner.kill('SIGKILL');
    }, 1000);
    runner.stderr?.on('data', (chunk) => {
      stderr = (stderr + chunk).slice(0, STDERR_SHOWN);
    });
    const accepted = await new Promise<number>((resolve) => {
      runner.on('message', (message: Message) => {
        if ('accepted' in message) resolve(message.accepted);
        else if (faults.push(message.fault) === FAULTS_MAX) runner.kill('SIGKILL');
      });
      runner.on('close', (code, signal) => {
        this.#runner = undefined;
        const hasHung = stillSeconds >= this.#patienceSeconds;
        const problem = hasHung ? 'It hangs.' : `The process ended with ${signal ?? `code ${code}`}.\n${stderr}`;
        if (faults.length < FAULTS_MAX) faults.push({ index: caseInHand() || stint.first, problem });
        resolve(0);
      });
      runner.send(stint);
    });
    clearInterval(watchdog);
    runner.removeAllListeners('message').removeAllListeners('close').stderr?.removeAllListeners('data');
    return { accepted, faults };
  }

  [Symbol.dispose](): void {
    this.#runner?.kill('SIGKILL');
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #start(): ChildProcess {
    return fork(pathOf('runner-main.ts'), [this.#catalogue, this.#progress], {
      cwd: pathOf('../../../..'),

      execArgv: ['--import', 'tsx', `--max-old-space-size=${HEAP_MEGABYTES}`],
      stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
    });
  }
}

export function describeFault({ target, seed }: Stint, { index, problem }: Fault): string {
  return `${problem}\nTo repeat it: npm run fuzz -- --target ${target} --seed ${seed} --first ${index} --cases 1`;
}
