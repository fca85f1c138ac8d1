import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planRecovery, rebuildCoordinator } from '../src/index.js';
import { contentOf, Rig } from './rig.js';

type Harm = (path: string, bytes: Buffer) => void;

const flipAt =
  (text: string): Harm =>
  (path, bytes) => {
    bytes[bytes.indexOf(text)] ^= 1;
    writeFileSync(path, bytes);
  };
const cutAt =
  (text: string): Harm =>
  (path, bytes) =>
    writeFileSync(path, bytes.subarray(0, bytes.indexOf(text)));

/** A server has died. Table `flushed` needs nothing from its log, `early` one old record, and `t` three later ones. */
async function crashWith(rig: Rig, harm: Harm) {
  const first = await rig.addServer();
  const db = await rig.connect();
  for (const name of ['flushed', 'early', 't']) await db.admin.createTable(name, { f: {} });
  await db.table('flushed').put('a', { 'f:q': 'kept' });
  await db.admin.flush('flushed');
  await db.table('early').put('a', { 'f:q': 'kept' });
  for (const value of ['first!', 'middle!', 'last!']) await db.table('t').put(value, { 'f:q': value });
  await rig.progressRecorded(first);
  const folder = join(rig.dataDir, 'WALs', first.name);
  const [name] = readdirSync(folder);
  // As kill -9 leaves it, without the trailer that a closed log gets.
  const whole = readFileSync(join(folder, name));
  const mark = { server: first.name, ...first.server.log.end };
  await first.crash();
  writeFileSync(join(folder, name), whole);
  harm(join(folder, name), Buffer.from(whole));
  const restore = () => writeFileSync(join(`${folder}-splitting`, name), whole);
  return { db, name, mark, restore };
}

async function closedTables({ rpc }: Awaited<ReturnType<Rig['addServer']>>) {
  const { problems } = await rpc.call('serverStatus', {});
  return problems.map((problem) => /of table (\w+) cannot be opened.*--accept-loss/.exec(problem)?.[1]).sort();
}

const CASES: [string, Harm, closed: string[], left: string[]][] = [
  ['is missing', (path) => rmSync(path), ['early', 't'], []],
  ['is empty', (path) => writeFileSync(path, ''), ['early', 't'], []],
  ['is zeroed', (path, bytes) => writeFileSync(path, bytes.fill(0)), ['early', 't'], []],
  ['has a flipped bit in its version', (path, bytes) => writeFileSync(path, bytes.fill(3, 4, 5)), ['early', 't'], []],
  ['is cut short', cutAt('middle!'), ['early', 't'], ['first!']],
  ['has a flipped bit in its last group', flipAt('last!'), ['early', 't'], ['first!', 'middle!']],
  ['has a flipped bit in the middle', flipAt('middle!'), ['t'], ['first!', 'last!']],
];

test.each(CASES)(
  'a log that %s closes the regions that needed it, until the loss is accepted',
  async (_, harm, closed, left) => {
    await using rig = await Rig.start();
    const { db, name } = await crashWith(rig, harm);
    const second = await rig.addServer();
    await expect.poll(() => closedTables(second)).toEqual(closed);
    expect(await contentOf(db.table('flushed'))).toEqual({ a: 'kept' });
    await expect(db.table('t').get('first!', { timeoutMs: 200 })).rejects.toThrow(name);
    await second.stop();

    const plan = await planRecovery(rig.session, rig.dataDir);
    expect(plan.losses.map(({ table, file }) => [table, file])).toEqual(closed.map((table) => [table, name]));
    await rebuildCoordinator(plan, { ...rig, finish: async () => {} });
    const third = await rig.addServer();
    expect(Object.keys(await contentOf(db.table('t')))).toEqual(left);
    expect(await closedTables(third)).toEqual([]);
    expect((await third.server.history.losses()).map(({ table }) => table).sort()).toEqual(closed);
  },
);

test('regions open by themselves, with every edit, once a damaged log is put back', async () => {
  await using rig = await Rig.start();
  const { db, restore, mark } = await crashWith(rig, flipAt('middle!'));
  const second = await rig.addServer();
  await expect.poll(() => closedTables(second)).toEqual(['t']);
  restore();
  expect(Object.keys(await contentOf(db.table('t')))).toEqual(['first!', 'last!', 'middle!']);
  expect(await second.server.history.holds(mark)).toBe(true);
});

test('damage to edits that were flushed closes nothing', async () => {
  await using rig = await Rig.start();
  const { db } = await crashWith(rig, flipAt('kept'));
  await rig.addServer();
  expect(await contentOf(db.table('flushed'))).toEqual({ a: 'kept' });
  expect(Object.keys(await contentOf(db.table('t')))).toHaveLength(3);
});

test('a log that goes missing right after a write is missed', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.admin.rollLog();
  await db.table('t').put('a', { 'f:q': '1' });
  await first.crash();
  for (const folder of ['WALs', 'oldWALs']) rmSync(join(rig.dataDir, folder), { recursive: true });
  const second = await rig.addServer();
  await expect.poll(() => closedTables(second)).toEqual(['t']);
});

test('a log that is lost together with the coordinator is missed', async () => {
  await using rig = await Rig.start();
  const master = await rig.addServer();
  await expect.poll(() => readdirSync(join(rig.dataDir, 'manifest'))).toContain('reserve');
  // It joins after the manifest's last snapshot.
  const later = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} }, { splits: ['m'] });
  for (const row of ['a', 'z']) await db.table('t').put(row, { 'f:q': '1' });
  await master.server.close();
  await Promise.all([later.crash(), master.crash()]);
  rmSync(join(rig.dataDir, 'WALs', later.name), { recursive: true });
  await rig.session.deleteTree('/tables');
  expect((await planRecovery(rig.session, rig.dataDir)).losses).toMatchObject([{ table: 't', cause: 'missing' }]);
});

test('the log of a server that stopped cleanly can be deleted', async () => {
  await using rig = await Rig.start();
  const first = await rig.addServer();
  const db = await rig.connect();
  await db.admin.createTable('t', { f: {} });
  await db.table('t').put('a', { 'f:q': '1' });
  await first.stop();
  rmSync(join(rig.dataDir, 'WALs'), { recursive: true });
  const second = await rig.addServer();
  expect(await contentOf(db.table('t'))).toEqual({ a: '1' });
  await expect.poll(() => second.server.deadLogs.retired()).toEqual([first.name]);
});

test('history holds the marks of forgotten logs, and none past their ends or of strangers', async () => {
  await using rig = await Rig.start();
  const { mark } = await crashWith(rig, () => {});
  const { server } = await rig.addServer();
  await expect.poll(() => server.deadLogs.retired()).toEqual([mark.server]);
  await server.deadLogs.forget(mark.server);
  const marks = [mark, { ...mark, offset: mark.offset + 1 }, { ...mark, server: '127.0.0.1,1,1790000000000' }];
  expect(await Promise.all(marks.map((each) => server.history.holds(each)))).toEqual([true, false, false]);
});
