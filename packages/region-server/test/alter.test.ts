import { FOREVER } from '@walship/cells';
import type { Database } from '@walship/client';
import { expect, test } from 'vitest';
import { PAST_LIMITS_MAX } from '../src/master/past-limits.js';
import type { TableRecord } from '../src/state/records.js';
import { Rig } from './rig.js';

/** As on a cluster whose link is down. */
const HELD_HORIZON = { inbound: { horizonMs: () => 0 } };

async function cellsOf(db: Database) {
  const rows = await db.table('t').scan({ versions: 9 }).toArray();
  return rows.flatMap(({ key, cells }) => cells.map(({ family, value }) => `${key} ${family} ${value}`));
}

test('what the limits hid stays hidden once they are raised, through a failover, a split and a compaction', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer(HELD_HORIZON);
  const db = await rig.connect();
  const [{ admin }, table] = [db, db.table('t')];
  await admin.createTable('t', { lowered: { versions: 3 }, min: { ttlSeconds: 60 }, ttl: { ttlSeconds: 60 }, v: {} });
  for (const timestamp of [1, 2]) {
    const value = `${timestamp}`;
    await table.put('a', { 'lowered:q': value, 'min:q': value, 'v:q': value }, { timestamp });
    await table.put('z', { 'ttl:q': value }, { timestamp });
  }
  await table.delete('a', ['lowered:q'], { version: 'latest' });
  await table.put('z', { 'ttl:fresh': 'fresh' });
  const shown = ['a lowered 1', 'a v 2', 'z ttl fresh'];
  expect(await cellsOf(db)).toEqual(shown);

  await admin.alterTable('t', {
    families: { lowered: { versions: 1 }, min: { minVersions: 1 }, ttl: { ttlSeconds: FOREVER }, v: { versions: 3 } },
  });
  expect(await cellsOf(db)).toEqual(shown);
  await table.put('z', { 'min:q': 'new', 'ttl:q': 'new' }, { timestamp: 0 });
  await table.put('a', { 'v:q': 'new' }, { timestamp: 0 });
  const after = ['a lowered 1', 'a v 2', 'a v new', 'z min new', 'z ttl fresh', 'z ttl new'];

  await rig.addServer(HELD_HORIZON);
  const steps = [
    async () => {},
    () => first.crash(),
    () => admin.split('t', { key: 'm' }),
    () => admin.compact('t', { major: true }),
  ];
  for (const step of steps) {
    await step();
    expect(await cellsOf(db)).toEqual(after);
  }
  expect(JSON.stringify([await admin.describeTable('t'), await admin.listTables()])).not.toContain('untilMs');
});

test('a table forgets its past limits once it has many, and what they hid stays hidden', async () => {
  await using rig = await Rig.start();
  await rig.addServer(HELD_HORIZON);
  const db = await rig.connect();
  const remembered = async () =>
    (await rig.node<TableRecord>('/tables/t'))?.schema.pastLimits?.map(({ family }) => family);
  const names = Array.from({ length: PAST_LIMITS_MAX }, (_, index) => `f${index}`);
  await db.admin.createTable('t', names, { splits: ['m'] });
  for (const timestamp of [1, 2]) await db.table('t').put('a', { 'f0:q': `${timestamp}` }, { timestamp });
  await db.admin.alterTable('t', { families: Object.fromEntries(names.map((name) => [name, { versions: 2 }])) });
  expect(await remembered()).toHaveLength(PAST_LIMITS_MAX);

  await db.admin.alterTable('t', { families: { f1: { versions: 3 } } });
  expect([await remembered(), await cellsOf(db)]).toEqual([['f1'], ['a f0 2']]);
  await db.admin.alterTable('t', { dropFamilies: ['f1'] });
  expect(await remembered()).toBeUndefined();
});
