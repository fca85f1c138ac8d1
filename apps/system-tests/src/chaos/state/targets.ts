/** The sinks' targets, each of which keeps marks. */
import { mkdirSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { changesOf, Mirror } from '@walship/replication-sink';
import type { TargetRow } from '@walship/replication-sink/conformance';
import { Archive } from '@walship/sink-archive';
import type { Testbed } from '../../testbed.js';
import { type ChaosSink, takenBatches } from '../sinks.js';
import { copyFolder, swapFolder } from './files.js';

export const ARCHIVE = 'archive';

export interface MarkedTarget extends Required<Pick<ChaosSink, 'name' | 'module' | 'read'>> {
  /** Set if the target is a folder. */
  readonly folder?: string;
  /** Copies the target, and gives a way to put that copy in its place, any number of times. */
  copy(): Promise<() => Promise<unknown>>;
  empty(): Promise<unknown>;
}

export function archiveTarget(bed: Testbed): MarkedTarget {
  const target = folderTarget(bed, ARCHIVE);
  const built = JSON.stringify(new URL('../../../../../packages/sink-archive/dist/index.js', import.meta.url));
  const options = JSON.stringify({ location: target.folder, lingerMs: 0 });
  return {
    ...target,
    module: `import { archiveSink } from ${built};\nexport default archiveSink(${options});`,
    read: (table) => readArchive(new Archive({ location: target.folder }), table),
  };
}

/** As a restore would have it, which the archive allows only if it is known to be whole. */
export async function readArchive(archive: Archive, table: string): Promise<TargetRow[]> {
  using snapshot = await archive.read({ tables: [table] });
  const rows = [];
  for await (const row of snapshot.tables[0].rows()) rows.push(row);
  return rows;
}

export function customTarget(bed: Testbed): MarkedTarget {
  const target = folderTarget(bed, 'custom');
  const sink = JSON.stringify(new URL('marked-sink.mjs', import.meta.url));
  return {
    ...target,
    module: `import { markedSink } from ${sink};\nexport default markedSink(${JSON.stringify(target.folder)});`,
    read: (table) => readLatestTimeline(target.folder, table),
  };
}

/** Gives the arguments that define the sinks on a server. */
export async function configureSinks(bed: Testbed, targets: readonly MarkedTarget[]): Promise<string[]> {
  for (const { name, module } of targets) await writeFile(bed.path(`sink-${name}.mjs`), module);
  const entries = targets.map(({ name }) => `'${name}': (await import('./sink-${name}.mjs')).default`);
  await writeFile(bed.path('sinks.config.mjs'), `export default { sinks: { ${entries.join(', ')} } };\n`);
  return ['--config', bed.path('sinks.config.mjs')];
}

function folderTarget(bed: Testbed, name: string): Required<Omit<MarkedTarget, 'module' | 'read'>> {
  const folder = bed.path(name);
  mkdirSync(folder);
  let copies = 0;
  return {
    name,
    folder,
    async copy() {
      const copy = `${folder}-copy-${++copies}`;
      await copyFolder(folder, copy);
      return () => swapFolder(folder, copy);
    },
    empty: () => swapFolder(folder, undefined),
  };
}

/** What earlier timelines wrote counts as discarded. */
async function readLatestTimeline(folder: string, table: string): Promise<TargetRow[]> {
  const paths = (await readdir(folder)).filter((name) => !name.startsWith('.')).map((name) => join(folder, name));
  const heads = await Promise.all(paths.map(async (path) => (await readFile(path, 'utf8')).split('\n', 1)[0]));
  const timelines = heads.map((head): number => JSON.parse(head).timeline);
  const latest = Math.max(...timelines);
  const mirror = new Mirror();
  for (const path of paths.filter((_, index) => timelines[index] === latest)) {
    for await (const { tableEvents, records } of takenBatches(path)) {
      mirror.add({ tableEvents, changes: changesOf(records, { clusterId: 'source' }) });
    }
  }
  return mirror.rows(table);
}
