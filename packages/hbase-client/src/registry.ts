/** Where HBase's ZooKeeper says that things are. */

import { WalshipError } from '@walship/base';
import { decodeClusterId, parseClusterKey, Session } from '@walship/coord';
import { numberOf, ServerNode } from '@walship/hbase-protocol';
import { formatServerName } from '@walship/wire-protocol';

const MESSAGE_MARK = 'PBUF';

export interface Registry {
  readonly clusterId: string;
  /** As `host,port,startcode`. */
  readonly master: string;
  /** The server of `hbase:meta`, which lists every other region. */
  readonly metaServer: string;
}

export async function readRegistry(key: string, signal?: AbortSignal): Promise<Registry> {
  const session = await Session.open(parseClusterKey(key), { signal });
  try {
    const [id, master, meta] = await Promise.all(
      ['/hbaseid', '/master', '/meta-region-server'].map((path) => session.get(path)),
    );
    if (!id || !master || !meta) {
      throw new WalshipError(
        'UNREACHABLE',
        `No HBase master is running at ${key}. Check the cluster key, or start it.`,
      );
    }
    return { clusterId: decodeClusterId(id.data), master: serverIn(master.data), metaServer: serverIn(meta.data) };
  } finally {
    await session.close();
  }
}

/** What follows the mark, in a znode or in a cell of `hbase:meta`. */
export function markedMessage(data: Buffer): Buffer {
  return data.subarray(data.indexOf(MESSAGE_MARK) + MESSAGE_MARK.length);
}

export function serverIn(data: Buffer): string {
  const { host, port, startCode } = ServerNode.decode(markedMessage(data)).server;
  return formatServerName({ host, port, startCode: numberOf(startCode) });
}
