import { randomBytes } from 'node:crypto';
import { Mutex } from '@walship/base';
import type { SourceHost } from '@walship/peers';
import { type Mark, MarkChain } from '@walship/replication-sink';
import type { MarkRecords, WriterRecord } from './records.js';

/** Marks the writes of one opening of a sink, and stores which of them the target has acknowledged. */
export class MarkWriter {
  /** Of its znode. */
  readonly name = randomBytes(8).toString('hex');
  /** Keys of earlier openings, for the next write that succeeds to take away. */
  obsolete: readonly string[] = [];
  readonly #host: SourceHost;
  readonly #records: MarkRecords;
  readonly #prefix: string;
  readonly #timeline: number;
  /** One for each write that has been under way at once. */
  readonly #chains: MarkChain[] = [];
  readonly #idle: MarkChain[] = [];
  readonly #stores = new Mutex();
  #hasNews = false;

  constructor(host: SourceHost, records: MarkRecords, identity: string, timeline: number) {
    this.#host = host;
    this.#records = records;
    this.#prefix = `${identity}-${this.name}-`;
    this.#timeline = timeline;
  }

  /** Whether any write has begun. */
  get hasBegun(): boolean {
    return this.#chains.length > 0;
  }

  get hasMark(): boolean {
    return this.#chains.some(({ acknowledged }) => acknowledged > 0);
  }

  get acknowledged(): WriterRecord {
    const counts = Object.fromEntries(this.#chains.map(({ key, acknowledged }) => [key, acknowledged]));
    return { server: this.#host.name, timeline: this.#timeline, counts };
  }

  async marking(write: (mark: Mark) => unknown): Promise<void> {
    const { name: server, log, lease } = this.#host;
    const { file, offset } = log.end;
    // Held after the look at the log, the lease proves that its seal will not come before that place.
    while (!lease.isHeld()) await lease.held();
    const chain = this.#idle.pop() ?? this.#addChain();
    try {
      await chain.marking({ server, file, offset }, write, this.obsolete);
      this.obsolete = [];
      this.#hasNews = true;
    } finally {
      this.#idle.push(chain);
    }
  }

  /** Must come before any progress is stored, or an heir would neither send a lost write again nor miss it. */
  store(): Promise<void> {
    return this.#stores.run(async () => {
      if (!this.#hasNews || !this.hasMark) return;
      this.#hasNews = false;
      await this.#records.storeWriter(this.name, this.acknowledged).catch((error) => {
        this.#hasNews = true;
        throw error;
      });
    });
  }

  #addChain(): MarkChain {
    const chain = new MarkChain(this.#prefix + this.#chains.length, this.#timeline);
    this.#chains.push(chain);
    return chain;
  }
}
