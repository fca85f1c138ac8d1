import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import type { Database } from '@walship/client';
import { TABLE } from '../fill.js';
import type { Data } from './data.js';
import { inParallel, type Rig } from './rig.js';

const REST_BODY_BYTES = 20_000;
const REST_CALLERS = 4;

/** The interfaces that are programs of their own. A command's rate includes its start. */
export const TOOLS: Readonly<Record<string, (rig: Rig, data: Data, db: Database) => Promise<void>>> = {
  async export(rig, data, db) {
    const amount = data.amount(data.live.length);
    for (const format of ['jsonl', 'csv']) {
      await data.create(db, format);
      await rig.step(`export ${format}`, amount, () => rig.walship(db, `export ${TABLE} out.${format}`));
      await rig.step(`import ${format}`, amount, () => rig.walship(db, `import ${format} out.${format}`));
      await data.check(db.table(format));
      rmSync(rig.bed.path(`out.${format}`));
    }
  },

  async shell(rig, data, db) {
    const amount = data.amount(data.live.length);
    const puts = data.live.flatMap((row) =>
      data.columns.map(
        (name, column) => `put 'shell', '${data.keyOf(row)}', '${name}', '${data.valueOf(row, column)}'\n`,
      ),
    );
    writeFileSync(rig.bed.path('put.rb'), puts.join(''));
    writeFileSync(rig.bed.path('scan.rb'), "scan 'shell'\n");
    await data.create(db, 'shell');
    await rig.step('shell put', amount, () => rig.walship(db, 'shell -n put.rb'));
    await data.check(db.table('shell'));
    await rig.step('shell scan', amount, async () => {
      assert((await rig.walship(db, 'shell -n scan.rb')).includes(`\n${data.live.length} row(s)`));
    });
  },

  async rest(rig, data, db) {
    const amount = data.amount(data.live.length);
    const url = await rig.gateway(db);
    const bodies = restBodies(data);
    await data.create(db, 'rest');
    await rig.step('REST put', amount, () =>
      inParallel(bodies.length, REST_CALLERS, async (index) => {
        const headers = { 'content-type': 'application/json' };
        const response = await fetch(`${url}/rest/rows`, { method: 'PUT', headers, body: bodies[index] });
        assert.equal(response.status, 200, await response.text());
      }),
    );
    await data.check(db.table('rest'));
    let text = '';
    await rig.step('REST scan', amount, async () => {
      text = await (await fetch(`${url}/rest/*`)).text();
    });
    const rows: { Cell: unknown[] }[] = JSON.parse(text).Row;
    assert.equal(rows.flatMap(({ Cell }) => Cell).length, data.live.length * data.columns.length);
  },
};

function restBodies(data: Data): string[] {
  const base64 = (bytes: string | Buffer): string => Buffer.from(bytes).toString('base64');
  const rowsEach = Math.ceil(REST_BODY_BYTES / (data.shape.valueBytes * data.columns.length));
  return Array.from({ length: Math.ceil(data.live.length / rowsEach) }, (_, index) => {
    const Row = data.live.slice(index * rowsEach, (index + 1) * rowsEach).map((row) => ({
      key: base64(data.keyOf(row)),
      Cell: data.columns.map((name, column) => ({ column: base64(name), $: base64(data.valueOf(row, column)) })),
    }));
    return JSON.stringify({ Row });
  });
}
