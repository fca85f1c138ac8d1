/** Knows nothing of the fault. It reads what walship says, and runs the commands that the messages give. */

import { Backoff } from '@walship/base';
import { messageOf, type Peer } from '@walship/client';
import type { Outcome } from '../../walship-process.js';
import { type Estate, PEER_ID } from './estate.js';
import { fingerprint } from './files.js';
import type { Installation } from './installation.js';
import { namedLosses } from './named-losses.js';
import { readAll } from './verdict.js';
import { createSharedTable, isRowOf, TABLE } from './work.js';

const SETTLE_MS_MAX = 120_000;
const COMMANDS_MAX = 12;
const FAILED_COMMANDS_MAX = 3;
/** A read of a closed region waits, and status may have more to say by then. */
const READ_MS_MAX = 2000;
const POLL_MS_MAX = 400;
/** A complaint that gives no command may pass by itself. */
const PATIENCE_MS = 15_000;
/** Status shows this while it compares the two clusters, and then says which way it is. */
const UNDECIDED = /The two are compared/;

export interface Brief {
  /** Puts the right state back. The site is stopped first if it has the state. */
  readonly putBack?: { readonly site?: Installation; run(hasServed: boolean): Promise<unknown> };
  /** Without it, the state is put back only where a message gives no command. */
  readonly prefersPutBack?: boolean;
  /** What the operator knows the cluster to be, when `walship adopt` asks. Default `original`. */
  readonly identity?: 'original' | 'clone';
}

interface Remedy {
  readonly name: string;
  /** Finds it in a message. */
  readonly cue: RegExp;
  /** Set if putting the state back would do instead. */
  readonly mendsState?: boolean;
  run(site: Installation, match: RegExpExecArray): Promise<unknown>;
}

/** For one fault's aftermath. */
export class Operator {
  /** The names of the remedies that it has used, in order. */
  readonly steps: string[] = [];
  /** What each start that was refused has said. */
  readonly refusals: string[] = [];
  readonly #estate: Estate;
  readonly #brief: Brief;
  readonly #served = new Set<Installation>();
  readonly #complainingSinceMs = new Map<Installation, number>();
  #failedCommands = 0;
  readonly #remedies: readonly Remedy[] = [
    {
      name: 'recover',
      cue: /walship recover(?: --(?:data|cluster) \S+)*((?: --(?:accept-loss|take-over))*)/,
      mendsState: true,
      run: (site, [, flags]) => this.#offline(site, ['recover', ...flags.split(' ').filter(Boolean)]),
    },
    {
      name: 'adopt',
      cue: /walship adopt /,
      run: (site) => this.#offline(site, ['adopt', '--as', this.#brief.identity ?? 'original']),
    },
    { name: 'scrub', cue: /walship scrub[^.]*--repair/, mendsState: true, run: (site) => this.#repair(site) },
    {
      name: 'verify',
      cue: /walship (verify --peer \S+ --repair --mirror)/,
      run: (site, [, args]) => this.#mirror(site, args),
    },
    {
      name: 'add_peer',
      cue: /remove the peer and add it again/,
      mendsState: true,
      run: (site) => this.#addPeerAgain(site),
    },
    {
      name: 'resync_peer',
      cue: /new one with: (resync_peer '\w+')/,
      mendsState: true,
      run: (site, [, line]) => this.#shell(site, [line]),
    },
  ];

  constructor(estate: Estate, brief: Brief = {}) {
    this.#estate = estate;
    this.#brief = brief;
  }

  /** Resolves once every site serves all its rows, no message asks for anything, and status shows no lag. */
  async settle(sites: readonly Installation[]): Promise<void> {
    let quietSinceMs = performance.now();
    const backoff = new Backoff({ maxMs: POLL_MS_MAX });
    while (true) {
      const stepsBefore = this.steps.length;
      let trouble: string | undefined;
      for (const site of sites) {
        if (!site.isRunning) await this.start(site);
        trouble = await this.#attend(site).catch(passing);
        if (trouble !== undefined) break;
      }
      if (trouble === undefined) return;
      if (this.steps.length > stepsBefore) quietSinceMs = performance.now();
      if (performance.now() - quietSinceMs > SETTLE_MS_MAX) throw new DeadEnd(`Nothing says what to do: ${trouble}`);
      await backoff.wait();
    }
  }

  /** Starts it, and does what each refusal says. */
  async start(site: Installation): Promise<void> {
    for (;;) {
      const before = await fingerprint(site.dataDir);
      const refusal = await site.start();
      if (refusal === undefined) break;
      this.refusals.push(refusal);
      await this.#estate.keepsakes.checkRefusal(site, before, refusal);
      if (!(await this.obey(site, refusal, true))) throw new DeadEnd(`The ${site.name} will not start: ${refusal}`);
    }
    this.#served.add(site);
  }

  /** False if there was nothing that it could do. */
  async obey(site: Installation, message: string, isOverdue = false): Promise<boolean> {
    const { putBack, prefersPutBack } = this.#brief;
    const remedy = this.#remedies.find(({ cue }) => cue.test(message));
    const isPutBackDue = remedy ? remedy.mendsState && prefersPutBack : isOverdue;
    if (putBack && isPutBackDue && this.steps.every((step) => step === 'enable_peer')) {
      this.#step(site, 'put back');
      await putBack.site?.stop();
      await putBack.run(putBack.site !== undefined && this.#served.has(putBack.site));
      if (putBack.site) await this.#estate.keepsakes.takeStock(putBack.site);
      return true;
    }
    if (!remedy) return false;
    this.#step(site, remedy.name);
    await remedy.run(site, remedy.cue.exec(message) as RegExpExecArray);
    return true;
  }

  /** Gives what is still amiss. It watches through the client, which is cheap, and reads `walship status` to act. */
  async #attend(site: Installation): Promise<string | undefined> {
    const { admin } = site.db;
    const [{ servers }, { hold, peers }] = await Promise.all([admin.status(), admin.replicationStatus()]);
    const complaints = [hold, ...servers.flatMap(({ problems }) => problems), ...peers.map(({ error }) => error)];
    const complaint = complaints.filter(Boolean).join('\n');
    const isOverdue = this.#hasLasted(site, complaint);
    const warnings = peers.flatMap(({ warning }) => warning ?? []);
    const undecided = warnings.find((warning) => UNDECIDED.test(warning));
    const isPaused = peers.some(({ state }) => state === 'DISABLED');
    const said = [complaint, ...(isPaused || undecided ? [] : warnings)].join('\n');

    if (this.#remedies.some(({ cue }) => cue.test(said)) || (isOverdue && this.#brief.putBack)) {
      const { stdout } = await site.run(['status']);
      if (await this.obey(site, stdout, isOverdue)) return said;
    }
    if (isPaused) return this.#enablePeers(site, peers).then(() => 'peers were disabled');
    const lagging = peers.find(({ lagMs, backlogBytes }) => lagMs + backlogBytes > 0);
    if (complaint || undecided || lagging) return complaint || undecided || `peer '${lagging?.id}' lags`;
    // Damage to a store file shows in status once a read has met it.
    await readAll(site, READ_MS_MAX);
    return undefined;
  }

  /** Whether every look for a long while has found a complaint. */
  #hasLasted(site: Installation, complaint: string): boolean {
    if (!complaint) this.#complainingSinceMs.delete(site);
    else if (!this.#complainingSinceMs.has(site)) this.#complainingSinceMs.set(site, performance.now());
    return performance.now() - (this.#complainingSinceMs.get(site) ?? Infinity) > PATIENCE_MS;
  }

  async #enablePeers(site: Installation, peers: readonly Pick<Peer, 'id' | 'state'>[]): Promise<void> {
    const lines = peers.filter(({ state }) => state === 'DISABLED').map(({ id }) => `enable_peer '${id}'`);
    if (lines.length === 0) return;
    this.#step(site, 'enable_peer');
    await this.#shell(site, lines);
  }

  #step(site: Installation, name: string): void {
    this.steps.push(name);
    this.#complainingSinceMs.clear();
    this.#estate.journal.note(`the operator of the ${site.name} turns to: ${name}`);
    this.#estate.journal.seen.add(`remedy ${name}`);
    if (this.steps.length > COMMANDS_MAX) throw new DeadEnd(`The remedies lead nowhere: ${this.steps.join(', ')}.`);
  }

  /** A command that needs the servers stopped. If it refuses, its own message is the next to follow. */
  async #offline(site: Installation, args: readonly string[]): Promise<void> {
    await site.stop();
    const before = await fingerprint(site.dataDir);
    const outcome = await site.run([...args, '--data', site.dataDir]);
    await this.#estate.keepsakes.checkCommand(site, before, args.join(' '));
    if (args.includes('--accept-loss')) this.#accept(site, outcome);
    if (outcome.code === 0) return;
    const message = outcome.stderr || outcome.stdout;
    if (/--accept-loss/.test(message) && !args.includes('--accept-loss')) {
      return this.#offline(site, ['recover', '--accept-loss']);
    }
    // It has done nothing, so the state can still be put back.
    if (++this.#failedCommands > FAILED_COMMANDS_MAX) throw new DeadEnd(`The commands refer to each other: ${message}`);
    this.steps.pop();
    if (!(await this.obey(site, message, true))) throw new DeadEnd(`walship ${args.join(' ')} fails: ${message}`);
  }

  async #repair(site: Installation): Promise<void> {
    const { source, peer } = this.#estate;
    for (const other of [source, peer]) if (!other.isRunning && site.name !== 'clone') await this.start(other);
    // A peer that is still owed edits is no source for a repair.
    await this.#enablePeers(site, await site.db.admin.listPeers());
    const outcome = await site.run(['scrub', '--repair']);
    if (outcome.code === 0 || !/--accept-loss/.test(outcome.stdout + outcome.stderr)) return;
    this.#accept(site, await site.run(['scrub', '--repair', '--accept-loss']));
  }

  #accept(site: Installation, { stdout }: Outcome): void {
    for (const { sinceMs, covers } of namedLosses(stdout)) site.acknowledged.excuse(sinceMs, covers);
  }

  /** The command is known to undo what others wrote on the peer. */
  async #mirror(site: Installation, args: string): Promise<void> {
    await site.run(args.split(' '));
    this.#estate.peer.acknowledged.excuse(0, (table, row) => table === TABLE && isRowOf('peer', row));
  }

  async #addPeerAgain(site: Installation): Promise<void> {
    const { peer } = this.#estate;
    if (!(await peer.db.admin.tableExists(TABLE))) await createSharedTable(peer);
    await this.#shell(site, [`remove_peer '${PEER_ID}'`, `add_peer '${PEER_ID}', CLUSTER_KEY => '${peer.layout.key}'`]);
  }

  async #shell(site: Installation, lines: readonly string[]): Promise<void> {
    const { code, stdout, stderr } = await site.run(['shell', '-n'], { input: `${lines.join('\n')}\n` });
    if (code !== 0) throw new DeadEnd(`The shell refuses ${lines.join('; ')}: ${stdout}${stderr}`);
  }
}

/** The operator has run out of things to do. */
class DeadEnd extends Error {}

/** A call may fail while a cluster finds its feet. */
function passing(error: unknown): string {
  if (error instanceof DeadEnd) throw error;
  return messageOf(error);
}
