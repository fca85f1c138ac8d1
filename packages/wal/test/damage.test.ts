import { Random } from '@walship/testkit';
import { describe, expect, test } from 'vitest';
import { logFileName } from '../src/index.js';
import { append, cutAt, flipAt, folderOn, newLog, OWNER, pathOf, readAll, recover, START, withFile } from './logs.js';

const TEXTS = ['1-a', '1-b', '1-c', '2-a', '2-b', '2-c', '3-a', '3-b', '3-c'];
/** Where each file's header, three records and trailer start. */
const STARTS = [0, 24, 43, 62, 81];
const FILE_BYTES = 97;

function damageAt(file: number, byte: number) {
  return { code: 'WAL_CORRUPT', file: logFileName(OWNER, file), offset: STARTS.findLast((start) => start <= byte) };
}

describe.each([`WALs/${OWNER}`, 'oldWALs'])('in %s', (place) => {
  /** Three files, each record synced alone. */
  async function threeFiles(isClosed = false) {
    const { disk, folder, writer } = await newLog({ rollBytes: 100 });
    for (const text of TEXTS) {
      if (Number(text[0]) > writer.end.file) await writer.roll();
      await append(writer, text);
    }
    if (isClosed) await writer.close();
    if (place === 'oldWALs') await folder.archive(OWNER);
    return disk;
  }

  test('the last file cut at any byte, its header included, keeps every whole record', async () => {
    const disk = await threeFiles(true);
    for (let length = 0; length <= FILE_BYTES; length++) {
      const whole = STARTS.slice(2).filter((end) => end <= length).length;
      expect(await recover(await withFile(disk, pathOf(3, place), cutAt(length)))).toEqual(TEXTS.slice(0, 6 + whole));
    }
  });

  test.each([1, 2])('file %i of three cut at any byte, or emptied, is damage', async (file) => {
    const disk = await threeFiles();
    for (let length = 0; length < FILE_BYTES; length++) {
      const cut = await withFile(disk, pathOf(file, place), cutAt(length));
      await expect(recover(cut)).rejects.toMatchObject(damageAt(file, length));
      await expect(recover(cut, { file: 3, offset: 81 })).rejects.toMatchObject(damageAt(file, length));
    }
  });

  test.each([1, 2, 3])('any flipped byte in file %i of a closed log is named', async (file) => {
    const disk = await threeFiles(true);
    for (let byte = 0; byte < (file < 3 ? FILE_BYTES : 81); byte++) {
      const expected = damageAt(file, byte);
      await expect(recover(await withFile(disk, pathOf(file, place), flipAt(byte)))).rejects.toMatchObject(expected);
    }
  });

  test('without a trailer, a flipped byte is damage if a later group follows, else a torn tail', async () => {
    const disk = await threeFiles();
    for (let byte = 24; byte < 81; byte++) {
      const recovered = recover(await withFile(disk, pathOf(3, place), flipAt(byte)));
      if (byte < 62) await expect(recovered).rejects.toMatchObject(damageAt(3, byte));
      else expect(await recovered).toEqual(TEXTS.slice(0, -1));
    }
  });

  test.each([1, 2, 3])('file %i missing is reported', async (file) => {
    const disk = await threeFiles();
    await disk.promises.unlink(pathOf(file, place));
    await expect(recover(disk)).rejects.toMatchObject({ code: 'WAL_MISSING', file: logFileName(OWNER, file) });
  });

  test("another file's content under a name is damage", async () => {
    const disk = await threeFiles();
    const first = await disk.promises.readFile(pathOf(1, place));
    await expect(recover(await withFile(disk, pathOf(2, place), () => first))).rejects.toMatchObject(damageAt(2, 0));
  });

  test('the records before damage are delivered, and the reader stays there', async () => {
    const disk = await withFile(await threeFiles(), pathOf(2, place), flipAt(60));
    const reader = folderOn(disk).read(OWNER, START, { file: 3, offset: 81 });
    const texts: string[] = [];
    await expect(readAll(reader, 4096, texts)).rejects.toMatchObject(damageAt(2, 60));
    expect([texts, reader.position]).toEqual([TEXTS.slice(0, 4), { file: 2, offset: 43 }]);
  });
});

test('an empty or half-written only file, and a log never created, seal as empty', async () => {
  const { disk, folder } = await newLog();
  for (const length of [0, 3, 12, 24]) {
    expect(await folderOn(await withFile(disk, pathOf(1), cutAt(length))).seal(OWNER, 1)).toEqual(START);
  }
  expect(await folder.seal('nobody', 7)).toEqual({ file: 7, offset: 0 });
});

test('files without records, first, in the middle and last, are passed over', async () => {
  const { disk, writer } = await newLog();
  for (const text of ['a', 'b']) {
    await writer.roll();
    await append(writer, text);
    await writer.roll();
  }
  expect(await folderOn(disk).seal(OWNER, 1)).toEqual({ file: 5, offset: 0 });
  expect(await recover(disk)).toEqual(['a', 'b']);
});

test("the next file's header alone proves the last group synced", async () => {
  const { disk, writer } = await newLog();
  await Promise.all([append(writer, '1-a'), writer.roll()]);
  await expect(recover(await withFile(disk, pathOf(1), cutAt(40)))).rejects.toMatchObject(damageAt(1, 40));
  expect(await recover(await withFile(disk, pathOf(1), cutAt(43)))).toEqual(['1-a']);
});

test('damage is proved by a group far beyond it', async () => {
  const { disk, writer } = await newLog();
  // Puts the next frame's header across the edge of the first stretch that is searched.
  await writer.append([Buffer.alloc((1 << 20) - 20)]);
  await append(writer, 'later');
  await expect(recover(await withFile(disk, pathOf(1), flipAt(33)))).rejects.toMatchObject(damageAt(1, 33));
});

test('every subset of the sectors of the last group is a torn tail', async () => {
  const { disk, writer } = await newLog({ rollBytes: 4000 });
  await append(writer, 'synced');
  const before = await disk.promises.readFile(pathOf(1));
  const group = Array.from({ length: 20 }, (_, index) => `${index}`.padEnd(150, '.'));
  await Promise.all(group.map((text) => append(writer, text)));
  for (let lost = 1; lost < 2 ** 7; lost++) {
    const sectors = [0, 1, 2, 3, 4, 5, 6].filter((sector) => lost & (1 << sector));
    const torn = await withFile(disk, pathOf(1), (bytes) => {
      for (const sector of sectors) before.copy(bytes, sector * 512, sector * 512, (sector + 1) * 512);
      return bytes;
    });
    const whole = Math.max(0, Math.floor((sectors[0] * 512 - 46) / 166));
    expect(await recover(torn)).toEqual(['synced', ...group.slice(0, whole)]);
  }
});

test('frames inside a torn record prove nothing, even those of a like file at the same offsets', async () => {
  const other = await newLog({ rollBytes: 1000 });
  for (const text of ['', 'x', 'y']) await append(other.writer, text);
  const { disk, writer } = await newLog();
  await writer.append([(await other.disk.promises.readFile(pathOf(1))).subarray(40)]);
  expect(await recover(await withFile(disk, pathOf(1), flipAt(24)))).toEqual([]);

  const own = await newLog({ rollBytes: 1000 });
  for (const text of ['x', 'y']) await append(own.writer, text);
  await own.writer.append([(await own.disk.promises.readFile(pathOf(1))).subarray(0, 58)]);
  expect(await recover(await withFile(own.disk, pathOf(1), flipAt(58)))).toEqual(['x', 'y']);
});

test('random damage gives a named error or the true records, and loses at most the end of the last file', async () => {
  const random = new Random(1);
  const { disk, writer } = await newLog({ rollBytes: 5000 });
  const texts = Array.from({ length: 60 }, (_, index) => `${index}`.padEnd(random.below(200), '.'));
  for (const [index, text] of texts.entries()) {
    const synced = append(writer, text);
    if (index % 20 === 0 && index > 0) await writer.roll();
    else if (index === 59 || random.chance(0.4)) await synced;
  }
  for (let round = 0; round < 500; round++) {
    const damaged = await withFile(disk, pathOf(1 + random.below(3)), (bytes) => {
      const [at, from, length] = [random.below(2500), random.below(2500), 1 + random.below(300)];
      return random.pick([
        () => bytes.fill(random.pick([0, 255, round]), at, at + length),
        () => bytes.copyWithin(at, from, from + length),
        () => Buffer.concat([bytes.subarray(0, at), bytes.subarray(from)]),
      ])();
    });
    const result = await recover(damaged).catch((error) => error);
    if (Array.isArray(result)) expect(result).toEqual(texts.slice(0, Math.max(result.length, 41)));
    else expect(result.code, `round ${round}`).toMatch(/^WAL_(CORRUPT|VERSION)$/);
    expect(damaged.openFiles).toBe(0);
  }
});
