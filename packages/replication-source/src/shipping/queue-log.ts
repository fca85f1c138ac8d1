import type { SourceHost, StoredQueue } from '@walship/peers';
import { type LogPosition, type LogReader, WalError } from '@walship/wal';

const SCAN_BYTES = 1024 * 1024;

/** The log that a queue reads: this server's own, which grows, or a dead server's, up to its seal. */
export interface QueueLog {
  readonly isLive: boolean;
  /** How far it may be read now. Undefined while the seal is not known. */
  readonly knownEnd: LogPosition | undefined;
  end(): Promise<LogPosition>;
  open(from: LogPosition): Promise<LogReader>;
}

export function queueLog(host: SourceHost, owner: string): QueueLog {
  return owner === host.name ? liveLog(host) : sealedLog(host, owner);
}

function liveLog({ log }: SourceHost): QueueLog {
  return {
    isLive: true,
    get knownEnd(): LogPosition {
      return log.end;
    },
    end: async () => log.end,
    open: async (from) => log.tail(from),
  };
}

function sealedLog({ logs, deadLogs }: SourceHost, owner: string): QueueLog {
  let seal: LogPosition | undefined;
  const end = async (): Promise<LogPosition> => {
    seal ??= await deadLogs.seal(owner);
    return seal;
  };
  return {
    isLive: false,
    get knownEnd(): LogPosition | undefined {
      return seal;
    },
    end,
    open: async (from) => logs.read(owner, from, await end()),
  };
}

/** The log of another live server, as far as its files show. Their end may not be synced, so it is only for status. */
export function observedLog({ logs }: SourceHost, { owner, position, laterFiles }: StoredQueue): QueueLog {
  const end = async (): Promise<LogPosition> => {
    // The newest file has its entry before the writer has moved into it.
    const file = (laterFiles.at(-1) ?? 0) - 1;
    const from = file > position.file ? { file, offset: 0 } : position;
    const reader = logs.read(owner, from, { file: Number.POSITIVE_INFINITY, offset: 0 });
    try {
      await catchUp(reader);
    } catch (error) {
      // To a reader, the place where the writer has got to looks like damage. Any other failure is not the log's end.
      if (!(error instanceof WalError && error.code === 'WAL_CORRUPT')) throw error;
    } finally {
      await reader.close();
    }
    return reader.position;
  };
  return { isLive: true, knownEnd: undefined, end, open: async (from) => logs.read(owner, from, await end()) };
}

/** Reads at least all that was written before the call. A busy writer always has more, so it never waits for none. */
async function catchUp(reader: LogReader): Promise<void> {
  let [twoBack, oneBack]: (LogPosition | undefined)[] = [undefined, reader.position];
  while (await reader.next(SCAN_BYTES)) {
    const { file, offset } = reader.position;
    // Two reads that would have fitted in one: the first had met the writer.
    if (twoBack?.file === file && offset - twoBack.offset < SCAN_BYTES) return;
    [twoBack, oneBack] = [oneBack, reader.position];
  }
}
