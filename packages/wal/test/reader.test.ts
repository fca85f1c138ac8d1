import { getEventListeners } from 'node:events';
import { Random } from '@walship/testkit';
import { describe, expect, test } from 'vitest';
import { comparePositions, type LogPosition } from '../src/index.js';
import { append, folderOn, newLog, nextTexts, OWNER, pathOf, readAll, START, withFile } from './logs.js';

describe('a live tail', () => {
  test('waits without I/O, reads recent records from memory, and moves into a new file', async () => {
    const { disk, writer } = await newLog();
    const tail = writer.tail(START);
    const calls = disk.calls;
    const [texts] = await Promise.all([nextTexts(tail), writer.append([Buffer.from('a'), Buffer.from('b')])]);
    expect([texts, tail.position, disk.calls - calls]).toEqual([['ab'], writer.end, 2]);
    const [batch] = await Promise.all([tail.next(1), writer.roll()]);
    expect(batch).toEqual({ records: [], end: { file: 2, offset: 0 } });
    expect(await Promise.all([tail.next(1), writer.close()])).toEqual([undefined, undefined]);
  });

  test('never takes an unsynced record from the file', async () => {
    const { disk, writer } = await newLog();
    await append(writer, 'synced');
    const sync = disk.hold('datasync');
    const pending = append(writer, 'unsynced');
    await sync.reached;
    expect(await nextTexts(writer.tail(START))).toEqual(['synced']);
    sync.release();
    await pending;
  });

  test('keeps nothing while no reader is open, and no more than its bound', async () => {
    const { disk, writer } = await newLog({ tailBytes: 100_000 });
    const usesDisk = async (from: LogPosition) => {
      const [calls, reader] = [disk.calls, writer.tail(from)];
      await reader.next(1);
      await reader.close();
      return disk.calls > calls;
    };
    await writer.tail(START).close();
    await append(writer, 'unwatched');
    expect(await usesDisk(START)).toBe(true);
    writer.tail(START);
    const starts = [];
    for (let count = 0; count < 3; count++) {
      starts.push(writer.end);
      await writer.append([Buffer.alloc(40_000)]);
    }
    expect([await usesDisk(starts[0]), await usesDisk(starts[1])]).toEqual([true, false]);
  });

  test('does not keep a large buffer alive for a small view of it', async () => {
    const { writer } = await newLog();
    const tail = writer.tail(START);
    await writer.append([Buffer.alloc(1 << 20).subarray(0, 5000)]);
    const { records } = (await tail.next(2 << 20))!;
    expect(records[0].buffer.byteLength).toBeLessThan(10_000);
  });

  test('can be aborted and resumed, and a close ends its wait', async () => {
    const { writer } = await newLog();
    const tail = writer.tail(START);
    const controller = new AbortController();
    await Promise.all([tail.next(1, controller.signal), append(writer, 'a')]);
    await Promise.all([tail.next(1, controller.signal), append(writer, 'again')]);
    expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1);
    const aborted = tail.next(1, controller.signal);
    await expect(tail.next(1)).rejects.toMatchObject({ code: 'WAL_INVALID' });
    controller.abort();
    await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
    await append(writer, 'b');
    expect(await nextTexts(tail)).toEqual(['b']);
    await expect(Promise.all([tail.next(1), tail.close()])).rejects.toMatchObject({ code: 'WAL_CLOSED' });
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
  });
});

describe('a file that moves', () => {
  async function twoFiles() {
    const log = await newLog();
    await Promise.all([append(log.writer, 'a'), append(log.writer, 'b'), log.writer.roll()]);
    await append(log.writer, 'c');
    return { ...log, reader: log.folder.read(OWNER, START, log.writer.end) };
  }

  test('is followed when archived half read, although its handle goes stale', async () => {
    const { disk, folder, reader } = await twoFiles();
    expect(await nextTexts(reader, 1)).toEqual(['a']);
    await folder.archive(OWNER, 1);
    expect(await folder.listArchived()).toEqual([{ owner: OWNER, file: 1 }]);
    const read = disk.hold('read');
    void read.reached.then(() => read.release('ESTALE'));
    expect(await readAll(reader)).toEqual(['b', 'c']);
  });

  test('is found when it moves just ahead of each look', async () => {
    const { disk, folder, reader } = await twoFiles();
    const live = disk.hold('open');
    const texts = readAll(reader);
    await live.reached;
    await folder.seal(OWNER, 1);
    const fenced = disk.hold(({ path }) => path === pathOf(1, `WALs/${OWNER}-splitting`));
    live.release();
    await fenced.reached;
    await folder.archive(OWNER);
    fenced.release();
    expect(await texts).toEqual(['a', 'b', 'c']);
  });

  test('is reported once it is deleted', async () => {
    const { folder, reader } = await twoFiles();
    await folder.archive(OWNER);
    await folder.removeArchived(OWNER, 1);
    await expect(reader.next(1)).rejects.toMatchObject({ code: 'WAL_MISSING' });
  });
});

test('bytesBetween counts records alone, at a cost that does not grow with the files between', async () => {
  const { disk, folder, writer } = await newLog();
  await append(writer, 'a');
  const afterFirst = writer.end;
  await writer.roll();
  expect(await folder.bytesBetween(OWNER, afterFirst, writer.end)).toBe(0);
  for (let count = 0; count < 50; count++) await Promise.all([append(writer, 'four'), writer.roll()]);
  const calls = disk.calls;
  expect(await folder.bytesBetween(OWNER, START, writer.end)).toBe(17 + 50 * 20);
  expect(disk.calls - calls).toBeLessThan(8);
  expect(await folder.bytesBetween(OWNER, START, afterFirst)).toBe(17);
  expect(await folder.bytesBetween(OWNER, writer.end, START)).toBe(0);
  const diedInRoll = await withFile(disk, pathOf(writer.end.file), () => Buffer.alloc(0));
  expect(await folderOn(diedInRoll).bytesBetween(OWNER, afterFirst, writer.end)).toBe(50 * 20);
});

test.each([1, 2, 3, 4, 5, 6])('tails agree through rolls, moves, restarts and read errors (seed %i)', async (seed) => {
  const random = new Random(seed);
  const { disk, folder, writer } = await newLog({ rollBytes: 20_000, tailBytes: random.pick([0, 15_000, 1 << 20]) });
  const texts: string[] = [];
  const follow = async () => {
    const seen: string[] = [];
    for (let reader = writer.tail(START); ; ) {
      const [from, bytesMax] = [reader.position, random.pick([0, 100, 3000, 1 << 20])];
      const batch = await reader.next(bytesMax).catch((error) => error as Error);
      if (!batch) return seen;
      if (batch instanceof Error) {
        expect([batch, reader.position]).toMatchObject([{ code: 'EIO' }, from]);
        continue;
      }
      expect(comparePositions(batch.end, from)).toBeGreaterThan(0);
      if (batch.records.length > 1) expect(batch.records.join('').length).toBeLessThanOrEqual(bytesMax);
      seen.push(...batch.records.map(String));
      while (random.chance(0.6)) await new Promise(setImmediate);
      if (random.chance(0.05)) {
        await reader.close();
        reader = writer.tail(batch.end);
      }
    }
  };
  const followers = Promise.all([follow(), follow()]);
  for (let step = 0; step < 200; step++) {
    let synced: Promise<unknown> | undefined;
    do {
      const bytes = Buffer.from(`${texts.length}`.padEnd(random.pick([0, 50, 2048, 2049, 5000]), 'x'));
      const cut = random.below(bytes.length);
      texts.push(String(bytes));
      synced = writer.append(random.chance(0.5) ? [bytes] : [bytes.subarray(0, cut), bytes.subarray(cut)]);
    } while (random.chance(0.6));
    await synced;
    if (random.chance(0.05)) await writer.roll();
    if (random.chance(0.05)) await folder.archive(OWNER, writer.end.file - 1);
    while (random.chance(0.3)) disk.failNext('read', 'io-error');
  }
  await writer.close();
  expect(await followers).toEqual([texts, texts]);
});
