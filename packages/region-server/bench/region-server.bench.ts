// The server alone: blocks are encoded beforehand and skip the socket. Every write is synced.

import { BlockBuilder, CellType } from '@walship/cells';
import { measure, report } from '@walship/testkit';
import { Rig } from '../test/rig.js';

const value = Buffer.alloc(100, 1);
const one = Buffer.from([0, 0, 0, 0, 0, 0, 0, 1]);
let nextRow = 0;

function blockOf(edits: number, type: CellType, cell: Buffer, row = () => (nextRow++ * 2654435761).toString(16)) {
  const builder = new BlockBuilder();
  for (let i = 0; i < edits; i++) {
    builder.beginEdit(row());
    builder.addCell(type, 'f', 'q', cell);
    builder.endEdit();
  }
  return builder.finish();
}

await using rig = await Rig.start();
const first = await rig.addServer();
const db = await rig.connect();

async function timeWrites(name: string, callers: number, edits: number, blocks: Buffer[]) {
  const table = `t${nextRow++}`;
  await db.admin.createTable(table, { f: {} });
  const [{ id: region }] = await db.admin.regions(table);
  const caller = async () => {
    for (let block = blocks.pop(); block; block = blocks.pop()) await first.rpc.call('write', { region }, block);
  };
  await measure(name, 'rows', blocks.length * edits, () => Promise.all(Array.from({ length: callers }, caller)));
  return table;
}

const many = (count: number, make: () => Buffer) => Array.from({ length: count }, make);
await timeWrites(
  'puts, one a request, one caller',
  1,
  1,
  many(5000, () => blockOf(1, CellType.put, value)),
);
await timeWrites(
  'puts, one a request, 64 callers',
  64,
  1,
  many(100_000, () => blockOf(1, CellType.put, value)),
);
await timeWrites(
  'increments of one counter, 64 a request',
  2,
  64,
  many(2000, () => blockOf(64, CellType.increment, one, () => 'hot')),
);
await db.admin.flush(
  await timeWrites(
    'puts, 250 a request, 16 callers',
    16,
    250,
    many(4000, () => blockOf(250, CellType.put, value)),
  ),
);

const unflushed = await timeWrites(
  'puts before a crash',
  16,
  250,
  many(900, () => blockOf(250, CellType.put, value)),
);
await first.crash();
const startMs = performance.now();
await rig.addServer();
await db.table(unflushed).get('any');
report('start, seal, replay 32 MB and serve', performance.now() - startMs, 'ms');
