import { isTransient, isWalshipError, messageOf, WalshipError } from '@walship/base';
import { NO_BYTES } from '@walship/cells';
import { Cluster } from '@walship/client';
import type { CredentialFor } from '@walship/peers';
import { type MethodName, type Peer, packEnvelope, type Reply, type RequestOf } from '@walship/wire-protocol';

const OPEN_TIMEOUT_MS = 5000;
/** Long enough for a region to fail over. */
export const CALL_TIMEOUT_MS = 45_000;
const IDLE_MS = 5000;

interface Opened {
  readonly cluster: Promise<Cluster>;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Clients of other clusters, which last from one request of a verify to the next. */
export class RemoteClusters {
  readonly #opened = new Map<string, Opened>();
  readonly #credentialFor: CredentialFor;

  constructor(credentialFor: CredentialFor) {
    this.#credentialFor = credentialFor;
  }

  async using<T>(key: string, work: (cluster: Cluster) => Promise<T>): Promise<T> {
    const opened = this.#opened.get(key) ?? {
      cluster: this.#open(key),
      users: 0,
    };
    this.#opened.set(key, opened);
    clearTimeout(opened.timer);
    opened.users++;
    let cluster: Cluster | undefined;
    try {
      cluster = await opened.cluster.catch((cause) => {
        const reason = isWalshipError(cause, 'ABORTED') ? 'its coordinator does not answer.' : messageOf(cause);
        throw new WalshipError('UNREACHABLE', `Cannot reach the cluster at ${key}: ${reason}`, { kind: 'fatal' });
      });
      return await work(cluster);
    } catch (error) {
      // The operator may be about to install another credential.
      if (isWalshipError(error, 'FORBIDDEN')) cluster = undefined;
      throw error;
    } finally {
      if (--opened.users === 0 && cluster) opened.timer = setTimeout(() => void this.#drop(key), IDLE_MS).unref();
      else if (opened.users === 0) void this.#drop(key);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#opened.keys()].map((key) => this.#drop(key)));
  }

  async #open(key: string): Promise<Cluster> {
    const credential = await this.#credentialFor(key);
    const signal = AbortSignal.timeout(OPEN_TIMEOUT_MS);
    return Cluster.open(key, { timeoutMs: CALL_TIMEOUT_MS, signal, credential: () => credential });
  }

  async #drop(key: string): Promise<void> {
    const opened = this.#opened.get(key);
    this.#opened.delete(key);
    clearTimeout(opened?.timer);
    // One that never opened has nothing to close, and its user has had the error.
    await opened?.cluster.then((cluster) => cluster.close()).catch(() => {});
  }
}

/** The peer's side of one request. It counts the traffic, and names the peer in errors. */
export class Remote {
  bytesSent = 0;
  readonly peer: Peer;
  readonly cluster: Cluster;

  constructor(peer: Peer, cluster: Cluster) {
    this.peer = peer;
    this.cluster = cluster;
  }

  async callRegion<M extends MethodName>(
    table: string,
    key: Buffer,
    method: M,
    request: Omit<RequestOf<M>, 'region'>,
    body: Buffer = NO_BYTES,
  ): Promise<Reply<M>> {
    const reply = await this.blame(this.cluster.callRegion(table, key, method, request, body));
    this.bytesSent += packEnvelope([method, request]).length + body.length + packEnvelope(reply).length;
    return reply;
  }

  /** The peer's client has retried already, so our own caller must not. */
  async blame<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (cause) {
      if (!isWalshipError(cause)) throw cause;
      const kind = isTransient(cause) ? 'fatal' : cause.kind;
      throw new WalshipError(cause.code, `Peer '${this.peer.id}': ${cause.message}`, { kind, cause });
    }
  }
}
