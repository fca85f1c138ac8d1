import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { FaultyDisk, scratchFolder } from '@walship/testkit';
import { inspectLogFile, LogFolder, logFileName } from '@walship/wal';
import { decodeLogRecord, encodeLogRecord, type LogRecord } from '@walship/wire-protocol';
import { encodeObject, readObject } from '../../../../../packages/sink-archive/src/format.js';
import type { Storage } from '../../../../../packages/sink-archive/src/storage/storage.js';
import {
  encodeFileHeader,
  encodeGroup,
  encodeTrailer,
  FILE_HEADER_BYTES,
  FINAL,
  FRAME_HEADER_BYTES,
  RECORD_BYTES_MAX,
} from '../../../../../packages/wal/src/format.js';
import { bodiesOf, mutatedStream } from '../framing.js';
import { mutate, mutateInPlace } from '../mutate.js';
import { EDIT_RECORD, LOG_RECORDS, MESSAGE_PACK } from '../samples.js';
import type { Target } from '../target.js';
import { walkBlock } from './wire.js';

const RECORDS = LOG_RECORDS.map((record) => Buffer.concat(encodeLogRecord(record)));

/** Does what recovery and shipping do with a record. */
function use(record: LogRecord): void {
  Buffer.from(
    record.table + record.incarnation + record.region + (record.epoch + record.sequence + record.writeTimeMs + 1),
  );
  if (record.type === 'regionOpen') record.predecessors.map(({ server }) => server.length);
  else if (record.type === 'schema') record.schema?.families.map(({ name }) => name.length);
  else {
    [record.families, record.scoped, record.path].map((names) => names.map((name) => Buffer.from(name)));
    record.receipt?.nonce.join();
    walkBlock(record.block);
  }
}

export function logRecords(): Target {
  return {
    input: (random) => mutate(random.pick(RECORDS), random, { ...MESSAGE_PACK, samples: RECORDS }),
    parse: (input) => use(decodeLogRecord(input)),
  };
}

export function logFiles(): Target {
  const [owner, salt] = ['owner', 0x1234_5678];
  const name = logFileName(owner, 1);
  const folder = scratchFolder();
  const path = join(folder.path, name);
  const frames = [encodeFileHeader(name, { salt, bytesBefore: 0 })];
  let end = FILE_HEADER_BYTES;
  for (const record of RECORDS) {
    frames.push(Buffer.concat(encodeGroup(salt, end, [{ parts: [record], length: record.length }])));
    end += FRAME_HEADER_BYTES + record.length;
  }
  frames.push(encodeTrailer(salt, end, FINAL));
  return {
    input(random) {
      if (random.chance(0.4)) return mutate(Buffer.concat(frames), random);
      const index = random.below(frames.length);
      const headerBytes = index === 0 ? FILE_HEADER_BYTES : FRAME_HEADER_BYTES;
      const frame = Buffer.from(frames[index]);
      mutateInPlace(frame.subarray(0, headerBytes), random).copy(frame);
      if (index === 0) frame.writeUInt32LE(crc32(frame.subarray(0, 20), crc32(name)), 20);
      else frame.writeUInt32LE(crc32(frame.subarray(4, FRAME_HEADER_BYTES + (frame.readUInt32LE(8) % 2 ** 30)), salt));
      return Buffer.concat(frames.with(index, frame));
    },
    async parse(input) {
      // The three readers take turns, since each stops at the first damage.
      const turn = crc32(input) % 3;
      if (turn === 0) {
        writeFileSync(path, input, { flag: 'wx' });
        try {
          for await (const _entry of inspectLogFile(path));
        } finally {
          rmSync(path);
        }
      } else {
        const disk = new FaultyDisk();
        await disk.promises.mkdir('/oldWALs');
        await disk.promises.writeFile(`/oldWALs/${name}`, input);
        const logs = new LogFolder({ root: '/', disk });
        const until = turn === 1 ? await logs.seal(owner, 1) : { file: 1, offset: end };
        const reader = logs.read(owner, { file: 1, offset: 0 }, until);
        try {
          while (await reader.next(256));
        } finally {
          await reader.close();
        }
      }
    },
    bufferBytesMax: FRAME_HEADER_BYTES + RECORD_BYTES_MAX,
    close: folder[Symbol.dispose],
  };
}

export function archiveFiles(): Target {
  const key = 'history/streams/s/000000000/000000000000.segment';
  const header = { previous: null, events: [], gaps: [{ sinceMs: 1, notedAtMs: 2 }] };
  const file = Buffer.concat(encodeObject(key, header, [EDIT_RECORD, EDIT_RECORD]).parts);
  const [start, bodies] = [file.subarray(0, 5), bodiesOf(file.subarray(5, -4))];
  return {
    input(random) {
      if (random.chance(0.1)) return mutate(file, random);
      const bytes = Buffer.concat([start, mutatedStream(bodies, random, MESSAGE_PACK), Buffer.alloc(4)]);
      bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
      return bytes;
    },
    async parse(input) {
      const storage = { get: async () => input } as Partial<Storage> as Storage;
      (await readObject(storage, key)).records.forEach(use);
    },
  };
}
