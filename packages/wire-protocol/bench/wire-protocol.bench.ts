import { BlockBuilder, CellType, inspectBlock, keepFamilies } from '@walship/cells';
import { measure } from '@walship/testkit';
import { Connection, RpcServer } from '../src/index.js';

const ROWS = 1000;
const BLOCKS = 2000;
const keys = Array.from({ length: ROWS }, (_, index) => `row-${String(index).padStart(12, '0')}`);
const value = Buffer.alloc(100, 'v');

function build(): Buffer {
  const builder = new BlockBuilder(160 * ROWS);
  for (const key of keys) {
    builder.beginEdit(key);
    builder.addCell(CellType.put, 'f', 'a', value);
    builder.endEdit();
  }
  return builder.finish();
}

const block = build();
for (const [name, work] of Object.entries({
  'build rows of one 100-byte cell': build,
  'inspect them': () => inspectBlock(block),
  'filter them by family': () => keepFamilies(block, ['f']),
})) {
  await measure(name, 'rows', ROWS * BLOCKS, () => {
    for (let round = 0; round < BLOCKS; round++) work();
  });
}

const server = await RpcServer.listen({ host: '127.0.0.1', port: 0 });
server.handle({ write: () => ({}) });
const connection = new Connection(server.name);

function calls(callers: number, each: number, body?: Buffer): () => Promise<unknown> {
  const caller = async (): Promise<void> => {
    for (let call = 0; call < each; call++) await connection.call('write', { region: 'r' }, body);
  };
  return () => Promise.all(Array.from({ length: callers }, caller));
}

await measure('RPC, 1 caller, both ends in one process', 'calls', 20_000, calls(1, 20_000));
await measure('RPC, 64 callers', 'calls', 64 * 2000, calls(64, 2000));
await measure('RPC, blocks of 1,000 rows', 'MB', (4 * 1000 * block.length) / 1e6, calls(4, 1000, block));
connection.close();
await server.close();
