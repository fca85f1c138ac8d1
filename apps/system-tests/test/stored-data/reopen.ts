import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseClusterKey, Session } from '@walship/coord';
import { archiveSink } from '@walship/sink-archive';
import { startCluster } from 'walship';
import type { Testbed } from '../../src/testbed.js';
import type { Expected } from './contents.js';

const FOLDER = fileURLToPath(new URL('fixtures', import.meta.url));

export const FIXTURES: string[] = readdirSync(FOLDER).filter((name) => !name.startsWith('.'));

/** A copy of a fixture, with its coordinator running on a free port and no server yet. */
export async function reopen(bed: Testbed, fixture: string) {
  cpSync(join(FOLDER, fixture), bed.path(), { recursive: true });
  const expected: Expected = JSON.parse(readFileSync(bed.path('expected.json'), 'utf8'));
  const [heard, logged]: string[][] = [[], []];
  const log = (fields: object, message: string) => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const source = await startCluster({
    dataDir: bed.path('source'),
    servers: 0,
    logger: { info() {}, warn: log, error: log },
    settings: { 'replication.source.sleepforretries': 20, 'walship.replication.offset.interval': 10 },
    sinks: {
      archive: archiveSink({ location: bed.path('archive'), lingerMs: 0 }),
      picky: {
        async write({ peer, changes }) {
          heard.push(...changes.map(({ table, row }) => `${peer.id} ${table} ${row}`));
        },
      },
    },
  });
  bed.onClose(() => source.close());
  const [address] = source.key.split(':/');
  const backup = await startCluster({ dataDir: bed.path('backup'), servers: 0, key: `${address}:/backup` });
  bed.onClose(() => backup.close());
  const session = await Session.open(parseClusterKey(`${address}:/hbase`));
  bed.onClose(() => session.close());

  // The one change to what was stored: a peer's key names the coordinator, whose old port may be anyone's now.
  await using backupSession = await Session.open(parseClusterKey(backup.key));
  for (const each of [session, backupSession]) {
    for (const [path, text] of await znodesOf(each)) {
      if (text.includes(`${expected.address}:`)) await each.set(path, text.replaceAll(expected.address, address));
    }
  }
  return { expected, source, backup, session, heard, logged };
}

/** Each znode's data, by its path. */
export async function znodesOf(session: Session, path = '/', found = new Map<string, string>()) {
  const [node, children] = await Promise.all([session.get(path), session.children(path)]);
  if (node) found.set(path, `${node.data}`);
  for (const name of children?.names ?? []) await znodesOf(session, join(path, name), found);
  return found;
}
