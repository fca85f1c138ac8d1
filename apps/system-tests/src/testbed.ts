import { join } from 'node:path';
import { type ApacheZooKeeper, scratchFolder, startApacheZooKeeper } from '@walship/testkit';
import { ProcessCluster, type ServerOptions } from './process-cluster.js';
import { type LaunchOptions, type Outcome, WalshipProcess } from './walship-process.js';

const LOG_LINES_SHOWN = 60;

export type CoordinatorKind = 'embedded' | 'zookeeper';

/** A coordinator of either kind, which the clusters of a testbed may share. */
export interface TestCoordinator {
  key(parent: string): string;
  /** `kill -9`. */
  kill(): Promise<void>;
  /** On the same port and data, after a `kill -9` if it still runs. */
  restart(): Promise<void>;
}

export class EmbeddedCoordinator implements TestCoordinator {
  readonly #launch: (port: number) => WalshipProcess;
  #process: WalshipProcess | undefined;
  #port = 0;

  constructor(launch: (port: number) => WalshipProcess) {
    this.#launch = launch;
  }

  get port(): number {
    return this.#port;
  }

  /** To freeze and thaw. */
  get process(): WalshipProcess {
    return this.#process as WalshipProcess;
  }

  key(parent: string): string {
    return `127.0.0.1:${this.#port}:${parent}`;
  }

  async kill(): Promise<void> {
    await this.#process?.kill();
  }

  async restart(): Promise<void> {
    await this.kill();
    this.#process = this.#launch(this.#port);
    this.#port = Number((await this.#process.ready()).split(':').at(-1));
  }
}

export interface ClusterOptions extends ServerOptions {
  /** How many `walship server`s to start. Default 1. */
  readonly servers?: number;
}

/** A scratch folder and the real processes that run in it. Closing kills them all and deletes the folder. */
export class Testbed implements AsyncDisposable {
  readonly #scratch = scratchFolder();
  readonly #processes: WalshipProcess[] = [];
  readonly #cleanups: (() => unknown)[] = [];
  #folders = 0;
  #isClosed = false;

  /** A path in the scratch folder. */
  path(...names: string[]): string {
    return join(this.#scratch.path, ...names);
  }

  /** Starts `walship ARGS`. */
  launch(args: readonly string[], options: LaunchOptions = {}): WalshipProcess {
    // A test that has timed out goes on running, and must not start what nobody will end.
    if (this.#isClosed) throw new Error('The testbed is closed.');
    const launched = new WalshipProcess(args, { cwd: this.path(), ...options });
    this.#processes.push(launched);
    return launched;
  }

  /** Runs `walship ARGS` to its end. */
  run(args: readonly string[], options?: LaunchOptions): Promise<Outcome> {
    return this.launch(args, options).exited;
  }

  coordinator(kind?: 'embedded'): Promise<EmbeddedCoordinator>;
  coordinator(kind: CoordinatorKind): Promise<TestCoordinator>;
  async coordinator(kind: CoordinatorKind = 'embedded'): Promise<TestCoordinator> {
    if (kind === 'zookeeper') {
      const zookeeper = await this.zookeeper();
      return { key: zookeeper.key, kill: () => zookeeper.kill(0), restart: () => zookeeper.restart(0) };
    }
    const dataDir = this.#folder('coordinator');
    const embedded = new EmbeddedCoordinator((port) =>
      this.launch(['coordinator', '--data', dataDir, '--port', `${port}`]),
    );
    await embedded.restart();
    return embedded;
  }

  /** Apache ZooKeeper with all its controls, such as an ensemble. */
  async zookeeper(options?: Parameters<typeof startApacheZooKeeper>[0]): Promise<ApacheZooKeeper> {
    const zookeeper = await startApacheZooKeeper(options);
    this.onClose(() => zookeeper.close());
    return zookeeper;
  }

  /** A cluster at `key` in a new folder, once its servers are ready. The options are the defaults of later servers. */
  async cluster(key: string, { servers = 1, ...defaults }: ClusterOptions = {}): Promise<ProcessCluster> {
    const cluster = new ProcessCluster(this, key, defaults.dataDir ?? this.#folder('cluster'), defaults);
    await Promise.all(Array.from({ length: servers }, () => cluster.addServer()));
    return cluster;
  }

  /** Cleanups run last first, once every process has been killed. */
  onClose(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** The end of each process's log. */
  logs(lines = LOG_LINES_SHOWN): string {
    return this.#processes
      .filter(({ stderr }) => stderr)
      .map(({ pid, args, stderr }) => {
        const tail = stderr.trimEnd().split('\n').slice(-lines);
        return [`--- ${pid}: walship ${args.join(' ')}`, ...tail].join('\n');
      })
      .join('\n');
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const each of this.#processes) each.signalGroup('SIGKILL');
    await Promise.all(this.#processes.map(({ exited }) => exited));
    const failures: unknown[] = [];
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      await (async () => cleanup())().catch((error) => failures.push(error));
    }
    this.#scratch[Symbol.dispose]();
    if (failures.length > 0) throw failures[0];
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #folder(kind: string): string {
    return this.path(`${kind}-${++this.#folders}`);
  }
}
