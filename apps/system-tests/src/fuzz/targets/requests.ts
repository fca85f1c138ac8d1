import assert from 'node:assert';
import { BlockBuilder, CellType, NO_BYTES } from '@walship/cells';
import { FaultyDisk } from '@walship/testkit';
import { packEnvelope, unpackEnvelope } from '@walship/wire-protocol';
import { Rig } from '../../../../../packages/region-server/test/rig.js';
import { withLength } from '../framing.js';
import { latin1, mutateInPlace } from '../mutate.js';
import { withOddValue } from '../odd-values.js';
import { sampleBlock, schemaWith } from '../samples.js';
import type { Target } from '../target.js';
import { walkBlock } from './wire.js';

const FAMILIES = schemaWith('NONE').families.map(({ name }) => name);

function editsOf(...cells: readonly (readonly [CellType, string, string, Buffer])[]): Buffer {
  const block = new BlockBuilder();
  block.beginEdit('a');
  for (const cell of cells) block.addCell(...cell);
  block.endEdit();
  return block.finish();
}

/** Reads and writes against a real region server. Its rows last from case to case, so a fault may need earlier ones. */
export async function rpcRequests(): Promise<Target> {
  const [family] = FAMILIES;
  const column = { family, qualifier: latin1('q') };
  const options = {
    ...{ columns: [column, { family: FAMILIES[1] }], versions: 2, timeRange: [0, 2 ** 50] },
    ...{ filter: latin1('PageFilter(9)'), raw: false, keysOnly: false, stored: false },
  };
  const range = { start: latin1('a'), stop: latin1('z') };
  const conditions = [{ edit: 0, ...column, operator: '!=', value: latin1('v') }];
  const resolved = editsOf(
    [CellType.deleteRow, '', '', NO_BYTES],
    [CellType.increment, family, 'n', Buffer.alloc(8, 1)],
    [CellType.append, family, 'q', latin1('v')],
    [CellType.deleteLatest, family, 'p', NO_BYTES],
  );
  const calls = (write: number) =>
    [
      ['get', { options, across: true }, editsOf()],
      ['scan', { ...range, reversed: true, rowsMax: 5, bytesMax: 999, options, filterState: [1] }, NO_BYTES],
      ['scan', { ...range, options: { columns: [{ family }], stored: true } }, NO_BYTES],
      ['write', { nonce: ['c', write, write], firstSentAgoMs: 0, conditions, path: undefined }, resolved],
      ['write', { nonce: undefined, path: ['peer'], copied: true }, block],
    ] as const;
  const block = sampleBlock(3);

  const rig = await Rig.start();
  const disk = new FaultyDisk();
  const server = await rig.addServer({ disk });
  const db = await rig.connect();
  await db.admin.createTable('t', Object.fromEntries(FAMILIES.map((name) => [name, {}])));
  const [{ id: region }] = await db.admin.regions('t');
  let writes = 0;
  return {
    input(random) {
      const [method, request, body] = random.pick(calls(++writes));
      const isOfBody = body.length > 0 && random.chance(0.3);
      const envelope = packEnvelope([method, isOfBody ? request : withOddValue(request, random)]);
      return Buffer.concat([withLength(envelope), isOfBody ? mutateInPlace(body, random) : body]);
    },
    async parse(input) {
      const bodyStart = 4 + input.readUInt32BE();
      const [method, request] = unpackEnvelope<['scan', never]>(input.subarray(4, bodyStart));
      try {
        walkBlock(
          (await server.rpc.call(method, Object.assign(request ?? {}, { region }) as never, input.subarray(bodyStart)))
            .body,
        );
      } finally {
        assert.deepEqual(server.fatal, []);
      }
    },
    // Whatever was logged, the next owner must be able to replay.
    async close() {
      await server.crash();
      await rig.addServer({ disk });
      await db.table('t').count();
      await rig[Symbol.asyncDispose]();
    },
  };
}
