// A custom sink that keeps marks, loaded into the source's servers. Its target is a folder with a file for each mark's
// key. The file's first line has the timeline and the mark, and each later line has a batch.
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeLogRecord } from '@walship/replication-sink';

function readFile(path) {
  try {
    const text = readFileSync(path, 'utf8');
    const end = text.indexOf('\n');
    return { ...JSON.parse(text.slice(0, end)), batches: text.slice(end + 1) };
  } catch (error) {
    if (error.code === 'ENOENT') return { batches: '' };
    throw error;
  }
}

export function markedSink(folder) {
  return {
    open: ({ timeline }) => ({ timeline }),
    async write({ mark, tableEvents, records }, { timeline }) {
      const [path, draft] = [join(folder, mark.key), join(folder, `.${mark.key}`)];
      // The draft comes first, so that the rename fails if the folder is swapped in the middle, as a transaction would.
      writeFileSync(draft, '');
      const stored = readFile(path);
      const head = JSON.stringify({ timeline, mark: mark.advance(stored.mark) });
      const encoded = records.map((each) => Buffer.concat(encodeLogRecord(each)).toString('base64'));
      const batch = JSON.stringify({ tableEvents, records: encoded });
      writeFileSync(draft, `${head}\n${stored.timeline === timeline ? stored.batches : ''}${batch}\n`, { flag: 'r+' });
      renameSync(draft, path);
    },
    async readMarks() {
      const keys = readdirSync(folder).filter((name) => !name.startsWith('.'));
      return Object.fromEntries(keys.map((key) => [key, readFile(join(folder, key)).mark]).filter(([, mark]) => mark));
    },
  };
}
