import { Mutex, retry } from '@walship/base';
import { encodeNode, isCoordError, type Operation, type Session } from '@walship/coord';
import {
  HOLDERS,
  historyOf,
  inheritedBy,
  operationsBetween,
  type Progress,
  readQueuesOf,
  SERVERS,
  type StoredQueue,
  withFile,
  withProgress,
} from '@walship/peers';
import type { LogPosition } from '@walship/wal';
import type { Peer } from '@walship/wire-protocol';

/** One queue before and after a write. */
type Step = readonly [before: StoredQueue | undefined, after: StoredQueue | undefined];

/** The znodes of the queues that this server holds. It alone writes them, one multi at a time, and only while alive. */
export class QueueStore {
  readonly #session: Session;
  readonly #server: string;
  #queues = new Map<string, StoredQueue>();
  /** Whether a failed write has left it unknown what is stored. */
  #isInDoubt = false;
  readonly #writes = new Mutex();
  #enteredFile = 0;

  constructor(session: Session, server: string) {
    this.#session = session;
    this.#server = server;
  }

  get queues(): StoredQueue[] {
    return [...this.#queues.values()];
  }

  /** The newest file of this server's log that its queues list. */
  get enteredFile(): number {
    return this.#enteredFile;
  }

  async join(): Promise<void> {
    await this.#session.ensure(`${HOLDERS}/${this.#server}`);
  }

  enter(file: number): Promise<void> {
    return this.#writes.run(async () => {
      await this.#write(() =>
        this.queues.filter(({ owner }) => owner === this.#server).map((queue) => [queue, withFile(queue, file)]),
      );
      this.#enteredFile = file;
    });
  }

  /**
   * Starts a peer's queue at the end of this server's log, unless its id has one. During a roll it starts in the next
   * file, because the cleaner could take the old one before it has seen this queue.
   */
  create(peer: Peer, logEnd: () => LogPosition): Promise<void> {
    const { id, identity } = peer;
    return this.#change(() => {
      if (this.#queues.has(id)) return [];
      const end = logEnd();
      const position = end.file < this.#enteredFile ? { file: this.#enteredFile, offset: 0 } : end;
      const names = { name: id, peerId: id, peerIdentity: identity, holder: this.#server, owner: this.#server };
      return [[undefined, { ...names, gapAt: historyOf(peer).gapAt, position, laterFiles: [] }]];
    });
  }

  /** Does nothing if the queue has gone, even if a newer peer's has taken its name. */
  advance(queue: StoredQueue, progress: Progress): Promise<void> {
    return this.#change(() => this.#current(queue).map((stored) => [stored, withProgress(stored, progress)]));
  }

  /** Gives up all before the end of this server's log. Offsets from before that are not stored any more. */
  skip(queue: StoredQueue, gapAt: number, logEnd: () => LogPosition): Promise<void> {
    return this.#change(() =>
      this.#current(queue).map((stored) => [stored, withProgress({ ...stored, gapAt }, { position: logEnd() })]),
    );
  }

  remove(queue: StoredQueue): Promise<void> {
    return this.#change(() => this.#current(queue).map((stored) => [stored, undefined]));
  }

  /** Moves a dead server's queue here. The caller holds that server's lock. */
  inherit(queue: StoredQueue): Promise<void> {
    const inherited = inheritedBy(queue, this.#server);
    return this.#change(() => (this.#queues.has(inherited.name) ? [] : [[queue, inherited]]));
  }

  #current({ name, peerIdentity, gapAt }: StoredQueue): StoredQueue[] {
    const stored = this.#queues.get(name);
    return stored?.peerIdentity === peerIdentity && stored.gapAt === gapAt ? [stored] : [];
  }

  #change(plan: () => Step[]): Promise<void> {
    return this.#writes.run(() => this.#write(plan));
  }

  /** After a lost answer, this reads what is stored and plans again. */
  #write(plan: () => Step[]): Promise<void> {
    return retry(
      async () => {
        if (this.#isInDoubt) await this.#reload();
        await this.#commit(plan());
      },
      { signal: this.#session.ended, when: (error) => isCoordError(error, 'CONNECTION_LOST') },
    );
  }

  async #reload(): Promise<void> {
    await this.#session.sync();
    this.#queues = new Map((await readQueuesOf(this.#session, this.#server)).map((queue) => [queue.name, queue]));
    this.#isInDoubt = false;
  }

  async #commit(steps: readonly Step[]): Promise<void> {
    const operations: Operation[] = steps.flatMap(([before, after]) => operationsBetween(before, after));
    if (operations.length === 0) return;
    // Once others take this server for dead, its queues must stand still, even if its session lives on.
    operations.unshift({ type: 'check', path: `${SERVERS}/${this.#server}`, version: -1 });
    if (steps.some(([before]) => before && before.holder !== this.#server)) {
      operations.push({ type: 'set', path: HOLDERS, data: encodeNode({}) });
    }
    this.#isInDoubt = true;
    await this.#session.multi(operations);
    this.#isInDoubt = false;
    for (const [before, after] of steps) {
      if (after) this.#queues.set(after.name, after);
      else if (before) this.#queues.delete(before.name);
    }
  }
}
