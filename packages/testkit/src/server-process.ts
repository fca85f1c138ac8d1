import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const START_MS_MAX = 180_000;

/** Put before a command, has it sent `signal` when its standard input closes: so it ends with the test, however that ends. */
export function tether(signal: 'KILL' | 'QUIT'): string[] {
  return ['sh', '-c', `exec 3<&0; (read _ <&3; kill -s ${signal} $$) >/dev/null 2>&1 & exec "$@"`, 'sh'];
}

export function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

/** Another project's server, started from a tethered command. */
export class ServerProcess {
  readonly #name: string;
  readonly #command: readonly string[];
  readonly #options: SpawnOptions;
  readonly #serves: () => Promise<boolean>;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> | undefined;

  constructor(name: string, command: readonly string[], options: SpawnOptions, serves: () => Promise<boolean>) {
    this.#name = name;
    this.#command = command;
    this.#options = options;
    this.#serves = serves;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Kills it first if it runs, and resolves once it serves. */
  async start(): Promise<void> {
    await this.kill();
    const [program, ...args] = this.#command;
    const child = spawn(program, args, { ...this.#options, stdio: ['pipe', 'ignore', 'pipe'] });
    let [logTail, isRunning] = ['', true];
    const note = (output: unknown): void => {
      logTail = `${logTail}${output}`.slice(-4000);
    };
    child.stderr.on('data', note);
    this.#child = child;
    this.#exited = once(child, 'close')
      .catch(note)
      .finally(() => {
        isRunning = false;
      });
    for (const endMs = performance.now() + START_MS_MAX; isRunning && performance.now() < endMs; await sleep(100)) {
      if (await this.#serves()) return;
    }
    await this.kill();
    throw new Error(`${this.#name} did not start:\n${logTail}`);
  }

  async kill(): Promise<void> {
    this.#child?.stdin?.destroy();
    await this.#exited;
  }
}

export interface TestServer extends AsyncDisposable {
  readonly port: number;
  /** Of the latest start. */
  pid(): number | undefined;
  /** As in a crash. */
  kill(): Promise<void>;
  /** Starts it again on its data and port, killing it first if it runs. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

/** Runs `prepare`, and starts the process that it gives. `scratch` is deleted on closing, or if the start fails. */
export async function startServer(
  port: number,
  scratch: Disposable,
  prepare: () => Promise<ServerProcess>,
): Promise<TestServer> {
  try {
    const server = await prepare();
    await server.start();
    const close = (): Promise<void> => server.kill().then(() => scratch[Symbol.dispose]());
    return {
      port,
      pid: () => server.pid,
      kill: () => server.kill(),
      restart: () => server.start(),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    scratch[Symbol.dispose]();
    throw error;
  }
}
