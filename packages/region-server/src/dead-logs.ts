import { setTimeout as sleep } from 'node:timers/promises';
import { isCoordError, type Session } from '@walship/coord';
import { comparePositions, type LogFolder, type LogPosition, WalError } from '@walship/wal';
import { WalshipError } from '@walship/wire-protocol';
import { paths, type SealedLog, type ServerLogRecord } from './state/records.js';
import { commit, createNode, readNode, setNode } from './state/znodes.js';

const RESTORE_SETTLE_MS = 1000;

/** The logs of dead servers: sealed, then replayed, then retired to the archive, then forgotten. */
export class DeadLogs {
  readonly #session: Session;
  readonly #logs: LogFolder;
  readonly #sealing = new Map<string, Promise<SealedLog>>();
  readonly #damaged = new Set<string>();

  constructor(session: Session, logs: LogFolder) {
    this.#session = session;
    this.#logs = logs;
  }

  /**
   * Where a dead server's log ends, for everyone and for good. Its owner may only be paused, and write more when it
   * wakes, but it acknowledges and ships nothing without its lease, so nothing past the seal was ever seen.
   */
  async seal(server: string): Promise<LogPosition> {
    return (await this.sealed(server)).end;
  }

  sealed(server: string): Promise<SealedLog> {
    let sealing = this.#sealing.get(server);
    if (!sealing) {
      sealing = this.#seal(server).finally(() => this.#sealing.delete(server));
      this.#sealing.set(server, sealing);
    }
    return sealing;
  }

  /** Archives a log that no region needs any more. */
  async retire(server: string): Promise<void> {
    const { firstFile } = await this.sealed(server);
    await this.#logs.archive(server);
    await commit(this.#session, setNode(paths.log(server), { firstFile, retired: true } satisfies ServerLogRecord));
  }

  async retired(): Promise<string[]> {
    const servers = await this.#session.childNames(paths.logs);
    const records = await Promise.all(servers.map((server) => this.#recordOf(server)));
    return servers.filter((_, index) => records[index]?.retired);
  }

  /** Drops the seal of a retired log that no queue lists. */
  async forget(server: string): Promise<void> {
    if ((await this.#recordOf(server))?.retired) await this.#session.deleteTree(paths.log(server));
  }

  #recordOf(server: string): Promise<ServerLogRecord | undefined> {
    return readNode<ServerLogRecord>(this.#session, paths.log(server)).then((node) => node?.value);
  }

  /** A damaged log may be in the middle of being copied back, when it looks whole and merely short. A seal is final. */
  async #findEnd(server: string, firstFile: number): Promise<LogPosition> {
    const find = (): Promise<LogPosition> =>
      this.#logs.seal(server, firstFile).catch((error) => {
        if (error instanceof WalError) this.#damaged.add(server);
        throw error;
      });
    let end = await find();
    while (this.#damaged.has(server)) {
      await sleep(RESTORE_SETTLE_MS);
      const again = await find();
      if (comparePositions(end, again) === 0) this.#damaged.delete(server);
      end = again;
    }
    return end;
  }

  async #seal(server: string): Promise<SealedLog> {
    const session = this.#session;
    await session.sync();
    // In this order: the record is final only once its server is gone.
    if (await session.stat(paths.server(server))) {
      throw new WalshipError('BUSY', `Server ${server} is alive, so its log cannot be sealed.`);
    }
    const record = await this.#recordOf(server);
    if (!record) throw new WalshipError('SERVER_NOT_FOUND', `The log of ${server} is no longer on record.`);
    const { firstFile } = record;
    const stored = await readNode<LogPosition>(session, paths.seal(server));
    if (stored) return { server, firstFile, end: stored.value };
    if (record.retired) throw new WalshipError('SERVER_NOT_FOUND', `The log of ${server} is being forgotten.`);

    const end = await this.#findEnd(server, firstFile);
    try {
      await commit(session, createNode(paths.seal(server), end));
      return { server, firstFile, end };
    } catch (error) {
      // Another server sealed it first, perhaps at another place. Its word stands.
      if (isCoordError(error, 'NODE_EXISTS')) return this.#seal(server);
      throw error;
    }
  }
}
