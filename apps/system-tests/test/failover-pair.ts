import { editEnd, rowOf } from '@walship/cells';
import { decodeNode } from '@walship/coord';
import { LogFolder, parseLogFileName } from '@walship/wal';
import { decodeLogRecord } from '@walship/wire-protocol';
import { expect } from 'vitest';
import { leftovers, readZnodes } from '../src/chaos/leftovers.js';
import type { Settings } from '../src/process-cluster.js';
import type { CoordinatorKind, Testbed } from '../src/testbed.js';

export const SESSION = { 'zookeeper.session.timeout': 3000 };
const REGIONS = ['0', '1', '2', '3', '4', '5'];

/** A source, with regions on every server, and its peer '1'. */
export async function failoverPair(bed: Testbed, kind: CoordinatorKind, servers: number, settings: Settings = {}) {
  const coordinator = await bed.coordinator(kind);
  const [source, peer] = await Promise.all([
    bed.cluster(coordinator.key('/source'), { servers, settings: { ...SESSION, ...settings } }),
    bed.cluster(coordinator.key('/peer')),
  ]);
  const [here, there] = await Promise.all([source.connect(), peer.connect()]);
  for (const { admin } of [here, there]) {
    await admin.createTable('t', { f: { replicationScope: 1 } }, { splits: REGIONS.slice(1) });
  }
  await here.admin.addPeer('1', { clusterKey: peer.key });

  /** Offsets by `holder/queue/log file`. */
  async function offsets() {
    const entries = [...(await readZnodes(source, '/replication/rs'))].filter(([path]) => path.split('/').length === 6);
    return Object.fromEntries(
      entries.map(([path, data]) => [
        path.slice('/replication/rs/'.length),
        decodeNode<{ offset: number }>(Buffer.from(data), path).offset,
      ]),
    );
  }

  return {
    source,
    here,
    offsets,
    /** A row in each region. */
    async write(name: string) {
      const rows = REGIONS.map((region) => `${region}-${name}`);
      await here.table('t').batch(rows.map((row) => ({ row, put: { 'f:a': row } })));
      return rows;
    },
    async peerRows() {
      const rows = await there.table('t').scan().toArray();
      return rows.map((row) => (row.text('f:a') === row.keyText ? row.keyText : 'damaged'));
    },
    /** The rows that the logs hold after the stored offsets. */
    async owedRows() {
      const logs = new LogFolder({ root: source.dataDir });
      const rows: string[] = [];
      const owners = new Set<string>();
      for (const [path, offset] of Object.entries(await offsets())) {
        const { owner, file } = parseLogFileName(path.split('/')[2]) as { owner: string; file: number };
        if (owners.has(owner)) continue;
        owners.add(owner);
        const reader = logs.read(owner, { file, offset }, { file: Infinity, offset: 0 });
        // Without a seal to stop at, the reader takes the log's end for damage.
        const next = () => reader.next(1 << 20).catch(() => undefined);
        for (let batch = await next(); batch; batch = await next()) {
          for (const record of batch.records.map((bytes) => decodeLogRecord(bytes))) {
            if (record.type !== 'edit') continue;
            const { block } = record;
            for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) rows.push(`${rowOf(block, edit)}`);
          }
        }
        await reader.close();
      }
      return rows.sort();
    },
    async drain(timeout = 30_000) {
      await here.admin.enablePeer('1');
      await here.admin.waitForReplication('1');
      const names = () => source.servers.map(({ name }) => name);
      await expect.poll(() => leftovers(source, names(), ['1']), { interval: 100, timeout }).toEqual([]);
    },
  };
}

export async function doubleFailover(bed: Testbed, kind: CoordinatorKind) {
  const { source, here, offsets, write, peerRows, owedRows, drain } = await failoverPair(bed, kind, 3);
  const holders = async () =>
    [...(await readZnodes(source, '/replication/rs')).keys()].map((path) => path.split('/')[3]);
  const shipped = await write('shipped');
  await here.admin.waitForReplication('1');
  await expect.poll(owedRows).toEqual([]);
  await here.admin.disablePeer('1');
  const owed = await write('before the roll');
  await here.admin.rollLog();
  owed.push(...(await write('after the roll')));

  const before = await offsets();
  /** Where `owner`'s two log files should be listed, with the offsets that it had reached. */
  const queue = (holder: string, name: string, owner: string) => {
    const [first, second] = [1, 2].map((file) => `${owner.replaceAll(',', '%2C')}.000000000${file}`);
    return { [`${holder}/${name}/${first}`]: before[`${owner}/1/${first}`], [`${holder}/${name}/${second}`]: 0 };
  };
  const own = ({ name }: { name: string }) => queue(name, '1', name);
  expect(before).toEqual(Object.assign({}, ...source.servers.map(own)));
  expect(Object.values(before).filter((offset) => offset > 0)).toHaveLength(3);

  const [first, ...others] = source.servers;
  await first.kill();
  await expect.poll(holders).not.toContain(first.name);
  const inherited = Object.keys(await offsets()).find((path) => path.includes(`/1-${first.name}/`));
  const [second, last] = inherited?.startsWith(`${others[0].name}/`) ? others : others.toReversed();
  expect(await offsets()).toEqual({
    ...own(second),
    ...own(last),
    ...queue(second.name, `1-${first.name}`, first.name),
  });
  owed.push(...(await write('between the deaths')));

  await second.kill();
  await expect.poll(holders).not.toContain(second.name);
  expect(await offsets()).toEqual({
    ...own(last),
    ...queue(last.name, `1-${second.name}`, second.name),
    ...queue(last.name, `1-${first.name}-${second.name}`, first.name),
  });
  owed.push(...(await write('after the deaths')));
  expect(await owedRows()).toEqual(owed.sort());
  expect(await peerRows()).toEqual(shipped);

  await drain();
  expect(await peerRows()).toEqual([...shipped, ...owed].sort());
  await expect.poll(owedRows).toEqual([]);
}
