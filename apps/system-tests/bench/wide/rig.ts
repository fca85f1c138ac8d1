import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { Database } from '@walship/client';
import { peakMb } from '@walship/load-generator';
import { measure, report } from '@walship/testkit';
import type { ClusterOptions, EmbeddedCoordinator } from '../../src/testbed.js';
import { Testbed } from '../../src/testbed.js';

const MICROSECONDS_PER_TICK = 10_000;

/** How much work a step does. */
export type Amount = readonly [count: number, unit: string];

/** One case's processes, and the timing of its steps. */
export class Rig implements AsyncDisposable {
  readonly bed = new Testbed();
  readonly #name: string;
  readonly #scale: number;
  readonly #showsCpu: boolean;
  readonly #sites: Database[] = [];
  readonly #serverPids: number[] = [];
  #coordinator: Promise<EmbeddedCoordinator> | undefined;

  constructor(name: string, scale: number, showsCpu: boolean) {
    this.#name = name;
    this.#scale = scale;
    this.#showsCpu = showsCpu;
  }

  scaled(count: number): number {
    return Math.ceil(count * this.#scale);
  }

  /** A cluster of one server. */
  async site(name: string, options?: ClusterOptions): Promise<Database> {
    this.#coordinator ??= this.bed.coordinator().then((coordinator) => {
      this.#serverPids.push(coordinator.process.pid);
      return coordinator;
    });
    const cluster = await this.bed.cluster((await this.#coordinator).key(`/${name}`), options);
    this.#serverPids.push(cluster.servers[0].pid);
    const db = await cluster.connect();
    this.#sites.push(db);
    return db;
  }

  /** Gives the URL of a new REST gateway, which counts among the servers for CPU time. */
  async gateway(db: Database): Promise<string> {
    const gateway = this.bed.launch(['rest', '--cluster', db.cluster.key, '--port', '0']);
    this.#serverPids.push(gateway.pid);
    return (await gateway.ready()).split(' ')[2];
  }

  /** Runs a command that must succeed, and gives the end of its output. */
  async walship(db: Database, line: string): Promise<string> {
    const { code, stdout, stderr } = await this.bed.run([...line.split(' '), '--cluster', db.cluster.key]);
    assert.equal(code, 0, stdout.slice(-1000) + stderr);
    return stdout;
  }

  async step(name: string, [count, unit]: Amount, work: () => unknown): Promise<void> {
    const before = this.#cpuMicroseconds();
    await measure(`${this.#name}: ${name}`, unit, count, work);
    if (!this.#showsCpu) return;
    for (const [who, after] of this.#cpuMicroseconds()) {
      report(`${this.#name}: ${name}, ${who}`, (after - (before.get(who) as number)) / count, 'CPU µs each');
    }
  }

  async reportMemory(): Promise<void> {
    report(`${this.#name}: peak memory of a server`, Math.max(...(await Promise.all(this.#sites.map(peakMb)))), 'MiB');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.bed.close();
  }

  #cpuMicroseconds(): Map<string, number> {
    return new Map([
      ['servers', this.#serverPids.reduce((sum, pid) => sum + cpuMicroseconds(pid), 0)],
      ['callers', cpuMicroseconds(process.pid)],
    ]);
  }
}

/** Of a process and its children that have ended. */
function cpuMicroseconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MICROSECONDS_PER_TICK, 0);
}

/** Makes `count` calls, `callers` at a time. */
export async function inParallel(count: number, callers: number, call: (index: number) => unknown): Promise<void> {
  let next = 0;
  const caller = async (): Promise<void> => {
    while (next < count) await call(next++);
  };
  await Promise.all(Array.from({ length: callers }, caller));
}
