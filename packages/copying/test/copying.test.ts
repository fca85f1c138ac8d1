import { type KeyRange, NO_BYTES, rowOf, writeStamp } from '@walship/cells';
import { encodeNode } from '@walship/coord';
import { admitsFamily, admittedAt, changedPeer, historyOf, newPeer } from '@walship/peers';
import type { PeerChange } from '@walship/wire-protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rig, recordOf } from '../../replication-source/test/rig.js';
import { EVERY_KEY, intersect, type KeySet, subtract } from '../src/key-set.js';
import { readRecords, recordPath, storeProgress, writeTable } from '../src/records.js';
import { owedOf } from '../src/stored-edits.js';

const TABLES = ['t', 'u', 'ns:t', 'ns:u'];

test('after any changes to its lists, a peer knows when each family last came onto them', () => {
  const action = fc.constantFrom('set', 'append', 'remove');
  const tables = fc.dictionary(fc.constantFrom(...TABLES.slice(0, 3)), fc.subarray(['f', 'g h']), {
    noNullPrototype: true,
  });
  const change = fc.oneof(
    fc.record({ type: fc.constantFrom('tableCfs', 'excludeTableCfs'), action, tables }),
    fc.record({
      type: fc.constantFrom('namespaces', 'excludeNamespaces'),
      action,
      names: fc.subarray(['default', 'ns']),
    }),
    fc.record({ type: fc.constant('replicateAll'), value: fc.boolean() }),
    fc.constant({ type: 'everyTable' }),
  );
  const families = [...TABLES, 'other:t'].flatMap((table) =>
    ['f', 'g h', 'i'].map((family) => [table, family] as const),
  );
  const check = (changes: unknown[]) => {
    let peer = newPeer('1', 'identity', { sink: 'a' });
    const expected = families.map(() => 1);
    for (const each of changes) {
      const before = peer;
      try {
        peer = changedPeer(before, each as PeerChange);
      } catch {
        continue;
      }
      families.forEach((family, index) => {
        if (!admitsFamily(peer, ...family)) return;
        if (!admitsFamily(before, ...family)) expected[index] = historyOf(before).revision + 1;
        expect(admittedAt(historyOf(peer), ...family)).toBe(expected[index]);
      });
    }
  };
  fc.assert(fc.property(fc.array(change, { minLength: 20, maxLength: 30 }), check), { seed: 1, numRuns: 60 });
});

test('key sets subtract and intersect as sets of keys do', () => {
  const key = fc.integer({ min: 0, max: 6 }).map((byte) => (byte === 0 ? NO_BYTES : Buffer.of(byte)));
  const cuts = fc.array(fc.record({ start: key, stop: key }).filter((cut) => intersect(EVERY_KEY, [cut]).length > 0));
  const holds = (keys: KeySet, byte: number) =>
    keys.some(({ start, stop }) => (start[0] ?? 0) <= byte && byte < (stop[0] ?? 9));
  const without = (ranges: KeyRange[]) => ranges.reduce(subtract, EVERY_KEY);
  const check = (a: KeyRange[], b: KeyRange[]) => {
    const left = intersect(without(a), without(b));
    for (let byte = 0; byte < 8; byte++) expect(holds(left, byte)).toBe(!holds([...a, ...b], byte));
  };
  fc.assert(fc.property(cuts, cuts, check), { seed: 1 });
});

test('of a page, a peer is owed the late edits whole, and the new families of the others', () => {
  const edits = [5, 6, 7, 3].map((ms) => {
    const edit = (families: string[]) => {
      const { block } = recordOf([`row${ms}`], { families });
      writeStamp(block, 0, ms, 0, { cluster: 1, server: 1 });
      return block;
    };
    return { both: edit(['f', 'g']), g: edit(['g']) };
  });
  const page = Buffer.concat(edits.map(({ both }) => both));
  expect(owedOf(page, ['g'], 5)).toEqual(Buffer.concat([edits[0].g, edits[1].both, edits[2].both, edits[3].g]));
  expect(`${rowOf(owedOf(page, [], 6), 0)}`).toBe('row7');
  expect(owedOf(page, [], 7)).toHaveLength(0);
});

test('progress with very many holes keeps its znode small, forgets nothing that is left, and ends', async () => {
  await using rig = await Rig.start();
  const { session } = rig;
  const path = recordPath('peer', 'table');
  const counts = { rowsRead: 0, bytesRead: 0 };
  const plan = { revision: 1, schemaVersion: 1 };
  const copy = { kind: 'copy', whole: ['f'], sinceMs: 0, left: EVERY_KEY, bytesTotal: 0, ...counts } as const;
  await session.ensure(recordPath('peer'));
  await session.set(recordPath('peer'), encodeNode({ revision: 1 }));
  await session.multi([writeTable(path, { ...plan, copy }, undefined)]);
  const stored = async () => (await readRecords(session, 'peer')).tables.get('table')!.copy?.left;
  const key = (byte: number) => Buffer.alloc(30_000, byte);
  const left = Array.from({ length: 50 }, (_, index) => ({ start: key(2 * index + 1), stop: key(2 * index + 2) }));

  await storeProgress(session, path, { ...plan, revision: 0 }, { left: [], ...counts });
  await storeProgress(session, path, plan, { left, ...counts });
  expect((await stored())?.map(({ start, stop }) => [start[0], stop.length])).toEqual([[1, 0]]);
  await storeProgress(session, path, plan, { left: [], ...counts });
  expect(await stored()).toBeUndefined();
});
