import { Backoff, isTransient } from '@walship/base';
import type { Cluster } from '@walship/client';
import type { Session } from '@walship/coord';
import type { MethodName, Reply, RequestOf } from '@walship/wire-protocol';
import { SERVERS } from './znodes.js';

/** The servers of this cluster, as one of them calls on the others. */
export class Members {
  readonly #session: Session;
  readonly #cluster: Cluster;

  constructor(session: Session, cluster: Cluster) {
    this.#session = session;
    this.#cluster = cluster;
  }

  list(): Promise<string[]> {
    return this.#session.childNames(SERVERS);
  }

  /** One attempt. */
  call<M extends MethodName>(server: string, method: M, request: RequestOf<M>, signal: AbortSignal): Promise<Reply<M>> {
    return this.#cluster.call(server, method, request, undefined, { signal });
  }

  /** The answers of all that are still members by the time they would answer. */
  async askAll<M extends MethodName>(method: M, request: RequestOf<M>, signal: AbortSignal): Promise<Reply<M>[]> {
    const replies = await Promise.all((await this.list()).map((server) => this.ask(server, method, request, signal)));
    return replies.filter((reply) => reply !== undefined);
  }

  /** Keeps asking until the server answers, or gives `undefined` once it has left the cluster. */
  async ask<M extends MethodName>(
    server: string,
    method: M,
    request: RequestOf<M>,
    signal: AbortSignal,
  ): Promise<Reply<M> | undefined> {
    const backoff = new Backoff({ maxMs: 100 });
    do {
      try {
        return await this.call(server, method, request, signal);
      } catch (error) {
        if (!isTransient(error)) throw error;
      }
      await backoff.wait(signal);
    } while (await this.#session.stat(`${SERVERS}/${server}`));
    return undefined;
  }
}
