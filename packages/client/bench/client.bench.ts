/** The client's own cost: the server here stores nothing and answers at once. `walship bench` measures a whole cluster. */
import { randomUUID } from 'node:crypto';
import { BlockBuilder, CellType, editEnd, NO_BYTES, type TableSchema } from '@walship/cells';
import { Coordinator, encodeClusterId, parseClusterKey, Session, tryLock } from '@walship/coord';
import { measure, scratchFolder } from '@walship/testkit';
import { RpcServer } from '@walship/wire-protocol';
import { connect } from '../src/index.js';

const ROWS = 1000;
const SCAN_PAGES = 5000;
const value = Buffer.alloc(100, 'v');
const keys = Array.from({ length: ROWS }, (_, index) => `${index % 8}-row-${String(index).padStart(10, '0')}`);

const builder = new BlockBuilder();
for (const key of keys) {
  builder.beginEdit(key);
  builder.addCell(CellType.put, 'f', 'a', value);
  builder.endEdit();
}
const page = builder.finish();

const server = await RpcServer.listen({ host: '127.0.0.1', port: 0 });
let pagesServed = 0;
server.handle({
  locate({ table }) {
    const bounds = (table === 'split' ? ['', ...'1234567', ''] : ['', '']).map((key) => Buffer.from(key));
    const regions = bounds.slice(1).map((stop, at) => ({ id: `${at}`, server: server.name, start: bounds[at], stop }));
    return { schema: { incarnation: 'i', enabled: true } as TableSchema, regions };
  },
  write: () => ({}),
  get(_request, wanted) {
    const rows = Math.min(ROWS, wanted.length / editEnd(wanted, 0));
    return { rows, body: page.subarray(0, rows * editEnd(page, 0)) };
  },
  scan: () => ({ rows: ROWS, body: page, resume: ++pagesServed % SCAN_PAGES === 0 ? undefined : NO_BYTES }),
});

using folder = scratchFolder();
const coordinator = await Coordinator.start({ dataDir: folder.path, port: 0 });
const key = `127.0.0.1:${coordinator.port}:/hbase`;
const session = await Session.open(parseClusterKey(key));
await session.ensure(`/rs/${server.name}`);
await session.create('/hbaseid', encodeClusterId(randomUUID()));
await tryLock(session, '/master', server.name);
const db = await connect(key);
const table = db.table('whole');

function time(name: string, callers: number, calls: number, rows: number, call: (index: number) => unknown) {
  let next = 0;
  const caller = async (): Promise<void> => {
    while (next < calls) await call(next++);
  };
  return measure(name, 'rows', calls * rows, () => Promise.all(Array.from({ length: callers }, caller)));
}

const batches = Array.from({ length: 16 }, (_, at) => keys.map((row) => ({ row: row + at, put: { 'f:a': value } })));
const writer = table.writer();
await time('batch of 1,000, 1 region', 4, 2000, ROWS, (at) => table.batch(batches[at % 16]));
await time('batch of 1,000, 8 regions', 4, 2000, ROWS, (at) => db.table('split').batch(batches[at % 16]));
await time('writer', 1, 1_000_000, 1, (at) => writer.put(`row-${at}`, { 'f:a': value }));
await writer.close();
await time('put, 64 callers', 64, 1_000_000, 1, (at) => table.put(keys[at % ROWS], { 'f:a': value }));
await time('put, 1 caller', 1, 20_000, 1, (at) => table.put(keys[at % ROWS], { 'f:a': value }));
await time('get, 64 callers', 64, 1_000_000, 1, (at) => table.get(keys[at % ROWS]));
await time('get, 1 caller', 1, 20_000, 1, (at) => table.get(keys[at % ROWS]));
await time('scan', 1, 1, ROWS * SCAN_PAGES, async () => {
  for await (const row of table.scan()) void row;
});
await time('scan by pages, reading a value of each row', 1, 1, ROWS * SCAN_PAGES, async () => {
  for await (const rows of table.scan().pages()) for (const row of rows) row.bytes('f:a');
});

await db.close();
await Promise.all([session.close(), server.close()]);
await coordinator.close();
