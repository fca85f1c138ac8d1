import type { Connection, MethodName, Reply, RequestOf } from '@walship/wire-protocol';
import { lengthOf } from './record-group.js';

/** Linux lets one TCP connection have about 3 MB on its way, whatever the link could carry. */
const BYTES_PER_CONNECTION = 2 * 1024 * 1024;
const CONNECTIONS_MAX = 8;

interface Strand {
  readonly connection: Connection;
  unansweredBytes: number;
}

/** The connections to one server: one at first, and more when those are full. They stand and fall together. */
export class Connections {
  readonly #dial: () => Connection;
  readonly #strands: Strand[] = [];

  constructor(dial: () => Connection) {
    this.#dial = dial;
    this.#add();
  }

  get isClosed(): boolean {
    return this.#strands.some(({ connection }) => connection.isClosed);
  }

  async call<M extends MethodName>(method: M, request: RequestOf<M>, body: readonly Buffer[] = []): Promise<Reply<M>> {
    const bytes = lengthOf(body);
    const strand = this.#strands.find((each) => each.unansweredBytes < BYTES_PER_CONNECTION) ?? this.#another();
    strand.unansweredBytes += bytes;
    try {
      return await strand.connection.call(method, request, body);
    } finally {
      strand.unansweredBytes -= bytes;
    }
  }

  close(reason?: string): void {
    for (const { connection } of this.#strands) connection.close(reason);
  }

  #another(): Strand {
    if (this.#strands.length < CONNECTIONS_MAX && !this.isClosed) return this.#add();
    return this.#strands.reduce((least, each) => (each.unansweredBytes < least.unansweredBytes ? each : least));
  }

  #add(): Strand {
    const strand = { connection: this.#dial(), unansweredBytes: 0 };
    this.#strands.push(strand);
    return strand;
  }
}
