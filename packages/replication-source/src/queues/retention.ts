import type { Logger } from '@walship/base';
import type { Session } from '@walship/coord';
import {
  historyOf,
  type PeerStore,
  type ReplicationSettings,
  readAllQueues,
  type SourceHost,
  withOwed,
} from '@walship/peers';
import type { Peer, PeerStatus } from '@walship/wire-protocol';

/** On a disk that others have filled, a peer's few logs are not worth a resync: they go once they are this share of what is free. */
const WORTH_SHARE = 0.1;
/** Status warns when the limits, tightened by this factor, would be reached. */
const WARNING_FACTOR = 3;

export interface RetentionContext {
  readonly session: Session;
  readonly host: SourceHost;
  readonly peers: PeerStore;
  readonly settings: ReplicationSettings;
  readonly logger: Logger;
}

interface Holdings {
  /** The archived bytes that each peer's queues need, most first. */
  readonly peers: readonly { readonly peer: Peer; readonly bytes: number }[];
  /** What any of them needs. */
  readonly heldBytes: number;
  readonly heldFiles: number;
  /** With the logs that are about to be deleted. */
  readonly freeBytes: number;
  readonly diskBytes: number;
}

/** Keeps the logs that peers hold within the limits. Any server may. */
export class Retention {
  readonly #context: RetentionContext;
  /** By owner and number. An archived file never changes. */
  #sizes = new Map<string, number>();

  constructor(context: RetentionContext) {
    this.#context = context;
  }

  /**
   * Marks peers as owed a resync, the largest holder first. Each queue's holder lets go once it sees that mark.
   * Resolves to the number of files that are still held.
   */
  async enforce(): Promise<number> {
    const { peers, logger } = this.#context;
    for (;;) {
      const holdings = await this.#measure();
      const [largest] = holdings.peers;
      const limit = largest && this.#limitReached(holdings, largest.bytes, 1);
      if (!limit) return holdings.heldFiles;
      const { id, identity } = largest.peer;
      // Servers that come to this at once make one mark between them.
      const requestId = `gap of ${identity} after ${historyOf(largest.peer).gapAt}`;
      await peers.update(id, requestId, (peer) => (peer.identity === identity ? withOwed(peer, 'gapAt') : peer));
      logger.warn({ peer: id, bytes: largest.bytes }, `Letting go of a peer's logs; it will be resynced. ${limit}`);
    }
  }

  /** By peer identity. */
  async status(): Promise<Map<string, Pick<PeerStatus, 'heldBytes' | 'isNearLimit' | 'warning'>>> {
    const holdings = await this.#measure();
    return new Map(
      holdings.peers.map(({ peer, bytes }) => {
        const limit = this.#limitReached(holdings, bytes, WARNING_FACTOR);
        const warning =
          limit && `It holds ${bytes} bytes of logs. ${limit} At the limit it loses them, and is resynced.`;
        return [peer.identity, { heldBytes: bytes, ...(limit && { isNearLimit: true }), warning: warning ?? null }];
      }),
    );
  }

  #limitReached({ heldBytes, freeBytes, diskBytes }: Holdings, bytes: number, factor: number): string | undefined {
    const { retainedBytesMax, diskFreeShareMin } = this.#context.settings;
    if (bytes === 0) return undefined;
    if (retainedBytesMax > 0 && heldBytes * factor > retainedBytesMax) {
      return `All peers hold ${heldBytes} bytes, and walship.replication.retention.size is ${retainedBytesMax}.`;
    }
    const freeBytesMin = Math.floor(diskBytes * diskFreeShareMin);
    if (freeBytes >= freeBytesMin * factor || bytes * factor < freeBytes * WORTH_SHARE) return undefined;
    return `The disk has ${freeBytes} bytes free, and walship.replication.retention.disk.free keeps ${freeBytesMin}.`;
  }

  async #measure(): Promise<Holdings> {
    const { session, host } = this.#context;
    const archived = await host.logs.listArchived();
    if (archived.length === 0) return { peers: [], heldBytes: 0, heldFiles: 0, freeBytes: 0, diskBytes: 0 };
    const files: { readonly owner: string; readonly file: number; readonly bytes: number }[] = [];
    for (const { owner, file } of archived) {
      const bytes = this.#sizes.get(`${owner} ${file}`) ?? (await host.logs.archivedBytes(owner, file));
      files.push({ owner, file, bytes });
    }
    this.#sizes = new Map(files.map(({ owner, file, bytes }) => [`${owner} ${file}`, bytes]));

    const [queues, listed] = await Promise.all([readAllQueues(session), this.#context.peers.list()]);
    const held = new Set<unknown>();
    const peers = listed.map((peer) => {
      // A queue from before the peer's last gap is as good as gone.
      const own = queues.filter((each) => each.peerIdentity === peer.identity && each.gapAt >= historyOf(peer).gapAt);
      const needed = files.filter((log) =>
        own.some((each) => each.owner === log.owner && each.position.file <= log.file),
      );
      for (const log of needed) held.add(log);
      return { peer, bytes: bytesOf(needed) };
    });
    const heldBytes = bytesOf(files.filter((log) => held.has(log)));
    const { freeBytes, totalBytes } = await host.logs.space();
    return {
      peers: peers.sort((a, b) => b.bytes - a.bytes),
      heldBytes,
      heldFiles: held.size,
      freeBytes: freeBytes + bytesOf(files) - heldBytes,
      diskBytes: totalBytes,
    };
  }
}

function bytesOf(files: readonly { readonly bytes: number }[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
