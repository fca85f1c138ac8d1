import assert from 'node:assert';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { type Checkpoint, schemaEvent } from '@walship/replication-sink';
import { Archive, ArchiveError, formatTime, type ReadOptions } from '@walship/sink-archive';
import { scratchFolder } from '@walship/testkit';
import { checkpointKey, encodeObject, segmentKey } from '../../../../../packages/sink-archive/src/format.js';
import { FolderStorage } from '../../../../../packages/sink-archive/src/storage/folder.js';
import { writeCheckpoint } from '../../../../../packages/sink-archive/src/writing/checkpointer.js';
import { Surveyor } from '../../../../../packages/sink-archive/src/writing/surveyor.js';
import { withLength } from '../framing.js';
import { mutate } from '../mutate.js';
import { jsonOf, withOddValue } from '../odd-values.js';
import { EDIT_RECORD, schemaWith } from '../samples.js';
import type { Target } from '../target.js';

const [HISTORY, STREAM] = ['peer-1', 'server-1'];
const UNTIL_MS = EDIT_RECORD.writeTimeMs + 1000;
const SILENT = { info() {}, warn() {}, error() {} };

/** Keeps even an error of the product's own from passing for a refusal. */
function fail(cause: unknown): never {
  throw new Error('Damage stopped it.', { cause });
}

/** An archive of one segment and one checkpoint, one of whose headers is wrong under a right checksum. */
export function archiveCheckpoints(): Target {
  const folder = scratchFolder();
  const archive = new Archive({ location: folder.path });
  const schema = schemaWith('NONE');
  const families = schema.families.map(({ name }) => name);
  const segment = { previous: null, events: [schemaEvent(schema)], gaps: [{ sinceMs: 1, notedAtMs: 2 }] };
  const table = { schema, families, splits: ['bQ=='], lapses: [[families[0], 5]] } as const;
  const streams = { [STREAM]: { length: 1, isFinished: false } };
  const checkpoint = { untilMs: UNTIL_MS, previous: null, streams, tables: [table] };
  const objects = [
    { key: segmentKey(HISTORY, STREAM, 0), header: segment, records: [{ ...EDIT_RECORD, path: [] }] },
    { key: checkpointKey(HISTORY, UNTIL_MS, 'writer'), header: checkpoint, records: [] },
  ].map((each) => ({ ...each, parts: encodeObject(each.key, each.header, each.records).parts }));

  const restore = async (options: ReadOptions): Promise<void> => {
    using snapshot = await archive.read(options);
    formatTime(snapshot.completeUntilMs ?? 0);
    for (const { schema, rows } of snapshot.tables) {
      Buffer.from(schema.name);
      for await (const _row of rows());
    }
  };
  return {
    input(random) {
      const index = random.chance(0.8) ? 1 : 0;
      const { key, header, parts } = objects[index];
      const json = random.chance(0.8)
        ? Buffer.from(jsonOf(withOddValue({ key, ...header }, random)))
        : mutate(Buffer.from(jsonOf({ key, ...header })), random, { words: ['../', '9999', '-', '\\u0000', 'e9'] });
      const bytes = Buffer.concat([parts[0], withLength(json), ...parts.slice(3)]);
      bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
      return Buffer.concat([Buffer.of(index), random.chance(0.05) ? mutate(bytes, random) : bytes]);
    },
    async parse(input) {
      rmSync(join(folder.path, HISTORY), { recursive: true, force: true, maxRetries: 5 });
      for (const [index, { key, parts }] of objects.entries()) {
        mkdirSync(dirname(join(folder.path, key)), { recursive: true });
        writeFileSync(join(folder.path, key), index === input[0] ? input.subarray(1) : Buffer.concat(parts));
      }
      // Neither a check nor a salvage stops at damage.
      const [report] = await archive.check().catch(fail);
      for (const { fromMs } of report.tables) formatTime(fromMs);
      await restore({ salvage: true }).catch(fail);
      const refusal = await restore({}).catch((error) => (error instanceof ArchiveError ? error : fail(error)));

      // Nor may damage keep the sink from writing a sound checkpoint after it.
      const next = { untilMs: UNTIL_MS + 1000, tables: [{ schema, families, splits: [] }], logger: SILENT };
      const surveyor = new Surveyor(new FolderStorage(folder.path), HISTORY);
      const checkpoint = { ...next, servers: async () => ['server'], isHeldBy: () => true };
      await writeCheckpoint(surveyor, checkpoint as unknown as Checkpoint).catch(fail);
      assert.equal((await archive.check())[0].completeUntilMs, next.untilMs);
      if (refusal) throw refusal;
    },
    close: folder[Symbol.dispose],
  };
}
