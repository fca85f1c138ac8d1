import { randomUUID } from 'node:crypto';
import { cpSync, renameSync } from 'node:fs';
import { sinkChecks } from '@walship/replication-sink/conformance';
import { expect, test } from 'vitest';
import { Archive, type ArchiveOptions, archiveSink } from '../src/index.js';

function backUpFolder(folder: string) {
  cpSync(folder, `${folder}.copy`, { recursive: true, filter: (path) => !path.endsWith('.draft') });
  return () => {
    renameSync(folder, `${folder}.later`);
    renameSync(`${folder}.copy`, folder);
  };
}

/** The suite gives no checkpoints, so the archive is read by salvage. */
export function testConformance(place: () => ArchiveOptions) {
  const checks = sinkChecks(() => {
    const options = { ...place(), location: `${place().location}/${randomUUID()}` };
    return {
      createSink: () => archiveSink(options),
      backUp: options.location.startsWith('s3:') ? undefined : () => backUpFolder(options.location),
      async read(name) {
        using snapshot = await new Archive(options).read({ salvage: true });
        expect(snapshot.damagedFiles).toBe(0);
        const rows = [];
        for await (const row of snapshot.tables.find(({ schema }) => schema.name === name)?.rows() ?? [])
          rows.push(row);
        return rows;
      },
    };
  });
  test.each(checks)('$name', ({ run }) => expect(run()).resolves.toBeUndefined());
}
