import { once } from 'node:events';
import { isCoordError, Reconciler, type Session } from '@walship/coord';
import { Backoff, Connection, type Credential, messageOf, WalshipError } from '@walship/wire-protocol';
import { abortable } from '../abortable.js';
import { type CredentialFor, openPeerSession } from '../peers/credentials.js';
import { type FoundCluster, findCluster } from '../peers/identity.js';
import { SERVERS } from '../znodes.js';
import { Connections } from './connections.js';

/** A connection to one server, in whichever protocol. */
export interface Wire {
  readonly isClosed: boolean;
  close(reason?: string): void;
}

export interface Receiver<W extends Wire> {
  readonly server: string;
  readonly clusterId: string;
  readonly connection: W;
  /** Calls that are still unanswered, and that nobody waits for. */
  abandonedCalls: number;
}

export interface ReceiversOptions {
  readonly clusterKey: string;
  readonly credentialFor: CredentialFor;
  readonly retryMsMax: number;
  /** Throws if the cluster found under the key is not one to ship to. */
  verify(found: FoundCluster): Promise<void>;
}

export function walshipReceivers(options: ReceiversOptions): Receivers<Connections> {
  return new Receivers(options, (server, credential) => new Connections(() => new Connection(server, credential)));
}

/** Watches a peer cluster's servers, in the background, and keeps a share of them connected. */
export class Receivers<W extends Wire> {
  readonly #connect: (server: string, credential: Credential | undefined) => W;
  readonly #options: ReceiversOptions;
  readonly #closing = new AbortController();
  readonly #chosen: Receiver<W>[] = [];
  /** Servers that have failed, which are chosen again only when no other is left. */
  readonly #failed = new Set<string>();
  /** Settles when the peer has first been seen, or found unreachable. */
  readonly #firstLook: Promise<void>;
  #looked!: () => void;
  #problem: string | null = null;
  #credential: Credential | undefined;
  #clusterId = '';
  #servers: readonly string[] = [];
  #turn = 0;

  constructor(options: ReceiversOptions, connect: (server: string, credential: Credential | undefined) => W) {
    this.#connect = connect;
    this.#options = options;
    this.#firstLook = new Promise((resolve) => {
      this.#looked = resolve;
    });
    void this.#watch();
  }

  get problem(): string | null {
    return this.#problem;
  }

  /** The chosen servers take turns. */
  async next(ratio: number, signal: AbortSignal): Promise<Receiver<W>> {
    if (this.#servers.length === 0) await abortable(this.#firstLook, signal);
    signal.throwIfAborted();
    if (this.#servers.length === 0) throw new WalshipError('UNREACHABLE', this.#problem ?? 'The peer is closed.');
    for (const idle of this.#chosen.filter(({ connection }) => connection.isClosed)) this.#drop(idle);
    const wanted = Math.max(1, Math.ceil(this.#servers.length * ratio));
    if (this.#chosen.length < wanted) this.#choose(wanted);
    return this.#chosen[this.#turn++ % Math.min(wanted, this.#chosen.length)];
  }

  /** Closes the connection, which also tells the server to drop the work that it has not begun. */
  replace(receiver: Receiver<W>, reason: string): void {
    if (this.#chosen.includes(receiver)) this.#failed.add(receiver.server);
    this.#drop(receiver, reason);
  }

  /** Passes over a server that may be at fault, if there is another. Its connection is then the caller's to close. */
  passOver(receiver: Receiver<W>): boolean {
    if (this.#servers.length < 2 || !this.#chosen.includes(receiver)) return false;
    this.#failed.add(receiver.server);
    this.#chosen.splice(this.#chosen.indexOf(receiver), 1);
    return true;
  }

  /** Does not wait for a peer that does not answer. */
  close(): void {
    this.#closing.abort();
    this.#see([]);
  }

  #choose(wanted: number): void {
    if (this.#chosen.length === 0 && this.#servers.every((server) => this.#failed.has(server))) this.#failed.clear();
    const free = this.#servers.filter(
      (server) => !this.#failed.has(server) && !this.#chosen.some((each) => each.server === server),
    );
    while (this.#chosen.length < wanted && free.length > 0) {
      const [server] = free.splice(Math.floor(Math.random() * free.length), 1);
      this.#chosen.push({
        server,
        clusterId: this.#clusterId,
        connection: this.#connect(server, this.#credential),
        abandonedCalls: 0,
      });
    }
  }

  #drop(receiver: Receiver<W>, reason?: string): void {
    if (this.#chosen.includes(receiver)) this.#chosen.splice(this.#chosen.indexOf(receiver), 1);
    receiver.connection.close(reason);
    // The credential may have been replaced. If it cannot be read, the old one is tried again.
    if (!this.#closing.signal.aborted) this.#readCredential().catch(() => {});
  }

  async #readCredential(): Promise<void> {
    this.#credential = await this.#options.credentialFor(this.#options.clusterKey);
  }

  #see(servers: readonly string[]): void {
    this.#servers = this.#closing.signal.aborted ? [] : servers;
    this.#failed.clear();
    const gone = this.#chosen.filter(({ server }) => !this.#servers.includes(server));
    for (const receiver of gone) this.#drop(receiver, 'it has left its cluster');
    this.#looked();
  }

  #report(error: unknown): void {
    const next = isCoordError(error, 'UNAUTHENTICATED') ? " See 'walship credential install'." : '';
    this.#problem = `Cannot ship to ${this.#options.clusterKey}: ${messageOf(error)}${next}`;
    this.#looked();
  }

  /** The session holds nothing, so a lost link is answered with a new one, which also finds a rebuilt coordinator. */
  async #watch(): Promise<void> {
    const { signal } = this.#closing;
    const backoff = new Backoff({ maxMs: this.#options.retryMsMax });
    while (!signal.aborted) {
      let session: Session | undefined;
      try {
        await this.#readCredential();
        session = await openPeerSession(this.#options.clusterKey, this.#credential, signal);
        this.#follow(session, () => backoff.reset());
        await abortable(Promise.race([once(session, 'disconnected'), once(session.ended, 'abort')]), signal);
      } catch (error) {
        this.#report(error);
      }
      await session?.close();
      await backoff.wait(signal).catch(() => {});
    }
  }

  /** Until the session ends. */
  #follow(session: Session, onSeen: () => void): void {
    new Reconciler(
      session,
      async (watcher) => {
        const [found, servers] = await Promise.all([
          findCluster(session, watcher),
          session.childNames(SERVERS, watcher),
        ]);
        try {
          if (!found) throw new Error('no cluster has started there. Check the cluster key.');
          await this.#options.verify(found);
          this.#clusterId = found.clusterId;
        } catch (error) {
          this.#report(error);
          this.#see([]);
          throw error;
        }
        this.#problem = null;
        if (servers.length === 0) this.#report('none of its region servers is running.');
        this.#see(servers);
        onSeen();
      },
      { onError: (error) => this.#report(error) },
    );
  }
}
