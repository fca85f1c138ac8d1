import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { connect, type Database } from '@walship/client';
import { ProcessCluster } from '../../process-cluster.js';
import type { Testbed } from '../../testbed.js';
import type { LaunchOptions, Outcome, WalshipProcess } from '../../walship-process.js';
import type { Journal } from '../journal.js';
import { Acknowledged } from './acknowledged.js';
import { copyFolder } from './files.js';

const CALL_MS_MAX = 90_000;
const COPIES_KEPT = 4;
/** Below the ports that the system hands out, so that nothing takes a cluster's port while it is stopped. */
const PORTS = [12_000, 32_000] as const;

const SETTINGS = {
  'walship.wal.roll.size': 32 * 1024,
  'replication.source.sleepforretries': 100,
  'walship.replication.watermark.interval': 500,
  'hbase.regionserver.info.port': -1,
};

export interface Surroundings {
  readonly bed: Testbed;
  readonly journal: Journal;
}

export interface Copy {
  readonly path: string;
  /** It has every write that was acknowledged before this. */
  readonly atMs: number;
  readonly isHot: boolean;
}

interface Layout {
  readonly name: string;
  readonly key: string;
  readonly servers: number;
  /** For `walship start`. */
  readonly args: readonly string[];
}

export async function unusedKey(): Promise<string> {
  for (;;) {
    const port = randomInt(...PORTS);
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').then(Boolean, () => false);
    await new Promise((resolve) => server.close(resolve));
    if (isFree) return `127.0.0.1:${port}:/hbase`;
  }
}

/** One `walship start` with its data folder, which hosts the coordinator, and the copies made of that folder. */
export class Installation {
  readonly layout: Layout;
  readonly name: string;
  readonly dataDir: string;
  readonly acknowledged = new Acknowledged();
  /** Oldest first. */
  readonly copies: Copy[] = [];
  readonly #surroundings: Surroundings;
  readonly #cluster: ProcessCluster;
  #process: WalshipProcess | undefined;
  #db: Database | undefined;
  #copiesMade = 0;

  constructor(surroundings: Surroundings, layout: Layout) {
    this.#surroundings = surroundings;
    this.layout = layout;
    this.name = layout.name;
    this.dataDir = surroundings.bed.path(layout.name);
    this.#cluster = new ProcessCluster(surroundings.bed, layout.key, this.dataDir, { settings: SETTINGS });
  }

  get isRunning(): boolean {
    return this.#db !== undefined;
  }

  get db(): Database {
    if (!this.#db) throw new Error(`The ${this.name} is not running.`);
    return this.#db;
  }

  /** Resolves to what walship said if it refused, and to undefined once it serves. */
  async start(): Promise<string | undefined> {
    const { key, servers, args } = this.layout;
    const { journal } = this.#surroundings;
    const process = this.#cluster.launch('start', { args: ['--servers', `${servers}`, ...args] });
    this.#process = process;
    if (await process.ready().catch(() => false)) {
      journal.note(`the ${this.name} has started as process ${process.pid}`);
      this.#db = await connect(key, { timeoutMs: CALL_MS_MAX });
      return undefined;
    }
    const { stderr } = await process.exited;
    const refusal = stderr.slice(Math.max(0, stderr.lastIndexOf('walship: '))).trim();
    journal.note(`the ${this.name} refuses to start: ${refusal}`);
    return refusal;
  }

  async stop(how: 'clean stop' | 'kill -9' = 'clean stop'): Promise<void> {
    const db = this.#db;
    this.#db = undefined;
    if (db) this.#surroundings.journal.note(`${how} of the ${this.name}`);
    if (how === 'kill -9') this.#process?.signalGroup('SIGKILL');
    await db?.close({ timeoutMs: 1 }).catch(() => {});
    await this.#process?.stop();
    if (db) this.checkStayedUp();
  }

  /** The supervisor restarts a server that fails, which would hide the failure. */
  checkStayedUp(): void {
    const line = this.#process?.stderr.split('\n').find((each) => each.includes('"msg":"restarting"'));
    if (line) this.#surroundings.journal.violate('servers stay up', `In the ${this.name}: ${line}`);
  }

  /** Runs a command of the CLI on this cluster. */
  async run(args: readonly string[], options?: LaunchOptions): Promise<Outcome> {
    const { bed, journal } = this.#surroundings;
    const outcome = await bed.run([...args, '--cluster', this.layout.key], options);
    const { code, stdout, stderr } = outcome;
    const command = `walship ${args.join(' ')} ${options?.input ?? ''}`.trim();
    journal.note(`on the ${this.name}, ${command} exits with ${code}:\n${stdout}${stderr}`.replaceAll('\n', '\n    '));
    return outcome;
  }

  /** It is not among `copies` until it is kept. */
  async copy(): Promise<Copy> {
    const copy = { path: `${this.dataDir}-copy-${++this.#copiesMade}`, atMs: Date.now(), isHot: this.isRunning };
    await copyFolder(this.dataDir, copy.path);
    return copy;
  }

  async keep(copy: Copy): Promise<void> {
    this.copies.push(copy);
    for (const { path } of this.copies.splice(0, this.copies.length - COPIES_KEPT)) await rm(path, { recursive: true });
  }
}
