import { scratchFolder } from '@walship/testkit';
import { expect, test } from 'vitest';
import { checkpointKey, encodeObject, segmentKey } from '../src/format.js';
import { Archive } from '../src/index.js';
import { FolderStorage } from '../src/storage/folder.js';

const HISTORY = 'peer-1';
const UNTIL_MS = 1.7e12;
const SCHEMA = { name: 't', incarnation: '1', version: 1, createdAtMs: 0, families: [] };

/** One segment and one checkpoint, with right checksums whatever their headers say. */
async function archiveIn(location: string, checkpoint: object, segment: object = {}): Promise<Archive> {
  const streams = { s: { length: 1, isFinished: false } };
  const objects = [
    encodeObject(segmentKey(HISTORY, 's', 0), { previous: null, events: [], gaps: [], ...segment }),
    encodeObject(checkpointKey(HISTORY, UNTIL_MS, 'w'), {
      untilMs: UNTIL_MS,
      previous: null,
      streams,
      tables: [],
      ...checkpoint,
    }),
  ];
  for (const { key, parts } of objects) await new FolderStorage(location).create(key, parts);
  return new Archive({ location });
}

test.each<[string, object, object?]>([
  ['untilMs', { untilMs: UNTIL_MS + 1 }],
  ['previous', { previous: 7 }],
  ['previous', { previous: `${HISTORY}/../1-w.checkpoint` }],
  ['streams', { streams: { '..': { length: 1, isFinished: true } } }],
  ['tables', { tables: [{ schema: { families: [null] }, families: [], splits: [], lapses: [] }] }],
  ['tables', { tables: [{ schema: { ...SCHEMA, pastLimits: [null] }, families: [], splits: [], lapses: [] }] }],
  ['gaps', {}, { gaps: [{ sinceMs: 0, notedAtMs: 2 ** 53 }] }],
  ['events', {}, { events: [{ table: 't', schema: 7 }] }],
])('a header with a wrong %s is damage, which a salvage passes (%#)', async (field, checkpoint, segment) => {
  using folder = scratchFolder();
  const archive = await archiveIn(folder.path, checkpoint, segment);
  expect((await archive.check())[0].problems).toEqual([expect.stringContaining(`field ${field} is missing or wrong`)]);
  using snapshot = await archive.read({ salvage: true });
  expect(snapshot.tables).toEqual([]);
});

test('a checkpoint that counts far more segments than there are costs no time for each', async () => {
  using folder = scratchFolder();
  const archive = await archiveIn(folder.path, { streams: { s: { length: 2 ** 31, isFinished: true } } });
  expect((await archive.check())[0].problems.at(-1)).toContain(`as are the ${2 ** 31 - 9} that follow it`);
  using snapshot = await archive.read({ salvage: true });
  expect(snapshot.damagedFiles).toBe(2 ** 31 - 1);
});
