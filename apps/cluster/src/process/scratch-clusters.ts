import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkSettings } from '../config/read-settings.js';
import { stderrLogger } from '../logger.js';
import { Supervisor } from './supervisor.js';

/** One-server clusters as child processes, on free ports and in a temporary folder. All go when this process ends. */
export class ScratchClusters {
  readonly #folder = mkdtempSync(join(tmpdir(), 'walship-'));
  readonly #set: readonly string[];
  readonly #supervisors: Supervisor[] = [];

  /** `set` holds `key=value` settings for the servers. */
  constructor(set: readonly string[] = []) {
    this.#set = ['walship.log.level=error', ...set];
    // It is meant for some other cluster.
    delete process.env.WALSHIP_CREDENTIAL;
    process.on('exit', () => {
      void this.close();
      rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
    });
    // A signal's own way of ending a process skips the listener above.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    }
  }

  dataDir(name: string): string {
    return join(this.#folder, name);
  }

  /** Resolves to the key of a new cluster, which has a coordinator of its own. */
  async start(name: string): Promise<string> {
    const supervisor = new Supervisor({
      key: { hosts: [{ host: '127.0.0.1', port: 0 }], parent: `/${name}` },
      dataDir: this.dataDir(name),
      servers: 1,
      serverArgs: this.#set.flatMap((pair) => ['--set', pair]),
      logger: stderrLogger(name, checkSettings({ 'walship.log.level': 'silent' }, name)),
    });
    this.#supervisors.push(supervisor);
    await supervisor.start();
    return supervisor.key;
  }

  /** Nothing here is worth a clean stop. */
  async close(): Promise<void> {
    await Promise.all(this.#supervisors.map((supervisor) => supervisor.kill()));
  }
}
