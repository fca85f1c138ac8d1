import { join } from 'node:path';
import { expect, vi } from 'vitest';
import type { ServerProcess } from '../process-cluster.js';
import { TABLE } from './cluster-user.js';
import { type ClientHost, type Deployment, PEER } from './deployment.js';
import { expectedRows, staleReads } from './load.js';
import type { ServerHost } from './server-host.js';

export const PATIENCE = { timeout: 50_000, interval: 100 };
const STEPS_OF_PROGRESS = 5;
const DIFFERENCES_SHOWN = 10;

/** Runs faults, one after another, on one deployment under load, and after each checks all that was ever written. */
export class Trials {
  readonly #site: Deployment;
  readonly #expected = new Map<string, string>();
  #count = 0;

  constructor(site: Deployment) {
    this.#site = site;
  }

  async run(fault: () => Promise<void>): Promise<void> {
    const { client, witness, network, servers, dataDir } = this.#site;
    const [one, other] = ['client', 'witness'].map((name) => `${name}${this.#count}`);
    this.#count++;
    // As a backup job would. Each host then has every log in its caches, with zeros where the next records will go.
    await Promise.all(servers.map(({ host }) => host.sh('cat "$1"/WALs/*/* >/dev/null || true', dataDir)));
    await Promise.all([client.user.startLoad(one, other), witness.user.startLoad(other, one)]);
    let histories: Awaited<ReturnType<ClientHost['user']['stopLoad']>>[];
    try {
      await this.progress(client, witness);
      await fault();
      await network.heal();
      await Promise.all(servers.map((server) => server.running()));
      await this.progress(client, witness);
    } finally {
      await network.heal();
      histories = await Promise.all([client.user.stopLoad(), witness.user.stopLoad()]);
      for (const [row, value] of histories.flatMap(expectedRows)) this.#expected.set(row, value);
    }
    const [first, second] = histories;
    expect([...first.errors, ...second.errors], 'client errors').toEqual([]);
    const stale = [...staleReads(first, second), ...staleReads(second, first)];
    expect(stale.slice(0, DIFFERENCES_SHOWN), 'stale reads').toEqual([]);
    await this.#checkContent();
    await this.#checkDrained();
  }

  /** Resolves once these clients have had more writes acknowledged by every region. */
  async progress(...clients: ClientHost[]): Promise<void> {
    const steps = async (): Promise<number[]> => (await Promise.all(clients.map(({ user }) => user.progress()))).flat();
    const before = await steps();
    const hasMoved = (count: number, lane: number): boolean => count >= before[lane] + STEPS_OF_PROGRESS;
    await vi.waitUntil(async () => (await steps()).every(hasMoved), PATIENCE);
  }

  /** Picks the master or another server, and sees to it that it has regions with unflushed edits. */
  async victim(role: 'master' | 'other'): Promise<{ server: ServerHost; process: ServerProcess }> {
    const { client, servers } = this.#site;
    const processes = await Promise.all(servers.map((server) => server.running()));
    const master = await vi.waitUntil(() => client.user.master(), PATIENCE);
    const index = processes.findIndex(({ name }) => (name === master) === (role === 'master'));
    await this.loadUp(processes[index]);
    return { server: servers[index], process: processes[index] };
  }

  async loadUp({ name }: ServerProcess): Promise<void> {
    const { client, witness } = this.#site;
    await client.user.admin('balance');
    await expect.poll(() => this.#owners(), PATIENCE).toContain(name);
    await this.progress(client, witness);
  }

  async sessionEnded({ name }: ServerProcess): Promise<void> {
    await expect.poll(() => this.#site.client.user.children('/rs'), PATIENCE).not.toContain(name);
  }

  /** Resolves once the others have taken over all that this server had, and both writing and shipping go on. */
  async takenOver({ name }: ServerProcess): Promise<void> {
    const { user } = this.#site.client;
    await vi.waitUntil(async () => !(await this.#owners()).includes(name), PATIENCE);
    await this.progress(this.#site.client);
    await user.admin('waitForReplication', PEER);
  }

  async #owners(): Promise<(string | null)[]> {
    return (await this.#site.client.user.regions()).map(({ server }) => server);
  }

  async #checkContent(): Promise<void> {
    const { client, peer } = this.#site;
    await client.user.admin('waitForReplication', PEER);
    const [onSource, onPeer] = await Promise.all([client.user.rows(), peer.user.rows()]);
    const rows = [...new Set([...this.#expected.keys(), ...onSource.keys(), ...onPeer.keys()])];
    const rowsWhere = (isWrong: (row: string) => boolean): string[] => rows.filter(isWrong).slice(0, DIFFERENCES_SHOWN);
    expect({
      wrongOnSource: rowsWhere((row) => onSource.get(row)?.value !== this.#expected.get(row)),
      wrongOnPeer: rowsWhere((row) => onPeer.get(row)?.value !== this.#expected.get(row)),
      // A write that a deposed server shipped, and that its client then repeated elsewhere, has two timestamps.
      ghosts: rowsWhere((row) => onPeer.get(row)?.timestamps !== onSource.get(row)?.timestamps),
    }).toEqual({ wrongOnSource: [], wrongOnPeer: [], ghosts: [] });
  }

  async #checkDrained(): Promise<void> {
    const { client, servers, dataDir } = this.#site;
    // A dead server's log is kept until the regions that replayed it have flushed.
    await client.user.admin('flush', TABLE);
    await vi.waitFor(async () => {
      const live = (await Promise.all(servers.map((server) => server.running()))).map(({ name }) => name).sort();
      const list = async (folder: string): Promise<string[]> =>
        (await servers[0].host.sh('ls "$1"', join(dataDir, folder))).split('\n').filter(Boolean).sort();
      const { backlogBytes, queues } = await client.user.peer();
      expect({
        backlogBytes,
        queues: queues.map(({ name }) => name),
        holders: await client.user.children('/replication/rs'),
        logs: await list('WALs'),
        archived: await list('oldWALs'),
      }).toEqual({ backlogBytes: 0, queues: live.map(() => PEER), holders: live, logs: live, archived: [] });
    }, PATIENCE);
  }
}
