import { FaultyDisk } from '@walship/testkit';
import { expect, test } from 'vitest';
import { encodeFileHeader, encodeGroup, encodeTrailer, FINAL } from '../src/format.js';
import { logFileName, parseLogFileName } from '../src/index.js';
import { folderOn, readAll, withFile } from './logs.js';

// The worked example of docs/formats/log.md.
const NAME = 'a%2C1%2C2.0000000002';
const SALT = 0x5a17c0de;
const GOLDEN = [
  '574c4f47 01000000 dec0175a e8030000 00000000 53ef704d',
  '20ab6a69 c6c0175a 03000040 00000000 6f6e65',
  '4cea2089 f5c0175a 03000040 13000000 74776f',
  'aecbd86f e0c0175a 000000c0 00000000',
]
  .join('')
  .replaceAll(' ', '');

async function folderWith(bytes: Buffer) {
  return folderOn(await withFile(new FaultyDisk(), `/srv/data/oldWALs/${NAME}`, () => bytes));
}

test('the golden bytes are what is written', () => {
  const records = ['one', 'two'].map((text) => ({ parts: [Buffer.from(text)], length: 3 }));
  const header = encodeFileHeader(NAME, { salt: SALT, bytesBefore: 1000 });
  const bytes = Buffer.concat([header, ...encodeGroup(SALT, 24, records), encodeTrailer(SALT, 62, FINAL)]);
  expect(bytes.toString('hex')).toBe(GOLDEN);
});

test('the golden bytes are read', async () => {
  const folder = await folderWith(Buffer.from(GOLDEN, 'hex'));
  const seal = await folder.seal('a,1,2', 2);
  expect(seal).toEqual({ file: 2, offset: 62 });
  expect(await readAll(folder.read('a,1,2', { file: 2, offset: 0 }, seal))).toEqual(['one', 'two']);
});

test('a newer version is refused by name', async () => {
  const folder = await folderWith(Buffer.from(GOLDEN, 'hex').fill(2, 4, 5).fill(0, 20, 24));
  await expect(folder.seal('a,1,2', 2)).rejects.toMatchObject({ code: 'WAL_VERSION', file: NAME });
});

test('file names go both ways, and no other name parses', () => {
  expect(logFileName('a,1,2', 2)).toBe(NAME);
  expect(parseLogFileName(logFileName('10.0.0.1,é,3', 41))).toEqual({ owner: '10.0.0.1,é,3', file: 41 });
  for (const name of ['lock', 'a.1', '.0000000001', 'a,1.0000000001', '%.0000000001', '.nfs0000000001']) {
    expect(parseLogFileName(name)).toBeUndefined();
  }
});
