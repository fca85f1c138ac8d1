import { isWalshipError, messageOf } from '@walship/base';
import { BlockBuilder, CellType, editEnd } from '@walship/cells';
import { type RegionStatus, Row } from '@walship/client';
import type { Random } from '@walship/testkit';
import { Connection } from '@walship/wire-protocol';
import type { Checkers } from './checkers.js';
import { type History, randomPrefix, TABLE } from './history.js';
import type { Journal } from './journal.js';
import { repeat } from './pace.js';

const UNANSWERED_MAX = 200;

export interface PinnedClientOptions {
  readonly history: History;
  readonly checkers: Checkers;
  readonly journal: Journal;
  readonly random: Random;
}

/**
 * A client that never hears that its server was replaced, and tries everything once. Ordinary clients leave a frozen or
 * cut-off server when its session expires, and cover a lost write by sending it again. This one does neither, so it sees
 * what such a server still answers, and leaves writes whose fate only the log decides.
 */
export class PinnedClient {
  readonly #server: string;
  readonly #options: PinnedClientOptions;
  #connection: Connection;
  #regions: readonly RegionStatus[] = [];

  constructor(server: string, options: PinnedClientOptions) {
    this.#server = server;
    this.#options = options;
    this.#connection = new Connection(server);
  }

  async run(signal: AbortSignal): Promise<void> {
    const call = (everyMs: number, unfinishedMax: number, work: () => Promise<void>): Promise<void> =>
      repeat({ everyMs, unfinishedMax }, signal, () => work().catch((error) => this.#judge(error)));
    await Promise.all([
      call(200, 1, () => this.#locate()),
      call(20, UNANSWERED_MAX, () => this.#write()),
      call(50, UNANSWERED_MAX, () => this.#read()),
    ]);
    this.#connection.close();
  }

  #judge(error: unknown): void {
    if (isWalshipError(error) && ['retryable', 'unknown'].includes(error.kind)) return;
    this.#options.journal.violate('clients see no error', `Server ${this.#server} answered: ${messageOf(error)}`);
  }

  async #locate(): Promise<void> {
    if (this.#connection.isClosed) this.#connection = new Connection(this.#server);
    const { regions } = await this.#connection.call('serverStatus', {});
    this.#regions = regions.filter(({ table }) => table === TABLE);
  }

  async #write(): Promise<void> {
    const { history, journal, random } = this.#options;
    const prefix = randomPrefix(random);
    const region = this.#regions.find((each) => holds(each, prefix));
    if (!region || this.#connection.isClosed) return;
    const row = history.newRow(prefix);
    const write = row.put();
    const block = new BlockBuilder();
    block.beginEdit(row.key);
    for (const [column, value] of Object.entries(write.change.put as Record<string, string>)) {
      const [family, qualifier] = column.split(':');
      block.addCell(CellType.put, family, qualifier, value);
    }
    block.endEdit();
    try {
      await this.#connection.call('write', { region: region.id }, block.finish());
    } catch (error) {
      journal.seen.add('writes left in doubt');
      throw error;
    }
    history.acknowledge(row, write);
    journal.seen.add('writes');
  }

  async #read(): Promise<void> {
    const { history, checkers, random } = this.#options;
    if (this.#regions.length === 0) return;
    const region = random.pick(this.#regions);
    const claim = { promise: 'no stale read', throughMs: Date.now(), context: `on server ${this.#server}` } as const;
    const written = history.lastAcked(50).filter(({ key }) => holds(region, key));
    if (written.length === 0) return;
    const block = new BlockBuilder();
    for (const { key } of written) {
      block.beginEdit(key);
      block.endEdit();
    }
    const { rows, body } = await this.#connection.call('get', { region: region.id }, block.finish());
    for (let index = 0, edit = 0; index < rows; index++, edit = editEnd(body, edit)) {
      checkers.sourceRow(written[index], new Row(body, edit), claim);
    }
  }
}

function holds({ start, stop }: RegionStatus, key: string): boolean {
  return key >= start.toString() && (stop.length === 0 || key < stop.toString());
}
