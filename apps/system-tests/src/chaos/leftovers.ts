import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { parseClusterKey, Session } from '@walship/coord';
import type { ProcessCluster } from '../process-cluster.js';

/** The data of every znode below `top`, by path, from a session of its own. */
export async function readZnodes(cluster: ProcessCluster, top: string): Promise<Map<string, string>> {
  const session = await Session.open(parseClusterKey(cluster.key));
  const znodes = new Map<string, string>();
  const visit = async (parent: string): Promise<void> => {
    const names = (await session.children(parent))?.names ?? [];
    await Promise.all(
      names.map(async (name) => {
        const path = `${parent === '/' ? '' : parent}/${name}`;
        const node = await session.get(path);
        if (node) znodes.set(path, node.data.toString());
        await visit(path);
      }),
    );
  };
  await visit(top).finally(() => session.close());
  return new Map([...znodes].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * What a drained cluster should no longer have: anything of a dead server, a lock, a seal, an archived log, and any
 * queue but one for each live server and peer, on that server's newest log file.
 */
export async function leftovers(
  cluster: ProcessCluster,
  servers: readonly string[],
  peerIds: readonly string[],
): Promise<string[]> {
  const expected = new Set(
    servers.flatMap((server) => [
      `/rs/${server}`,
      `/logs/${server}`,
      `/logs/${server}/progress`,
      `/replication/rs/${server}`,
      `WALs/${server}`,
    ]),
  );
  const found: string[] = [];
  for (const server of servers) {
    const newest = (await readdir(join(cluster.dataDir, 'WALs', server)).catch(() => [])).sort().at(-1);
    for (const id of peerIds)
      expected.add(`/replication/rs/${server}/${id}`).add(`/replication/rs/${server}/${id}/${newest}`);
  }
  for (const top of ['/rs', '/logs', '/replication/rs']) found.push(...(await readZnodes(cluster, top)).keys());
  for (const folder of ['WALs', 'oldWALs']) {
    found.push(...(await readdir(join(cluster.dataDir, folder))).map((name) => `${folder}/${name}`));
  }
  return [
    ...found.filter((path) => !expected.has(path)),
    ...[...expected].filter((path) => !found.includes(path)).map((path) => `no ${path}`),
  ];
}
