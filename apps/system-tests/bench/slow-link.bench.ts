// A backlog drains over loopback, over 50 ms of round trip, and over that at a low rate. Every case passes through the
// same relay, so that all pay alike for its CPU time.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { report } from '@walship/testkit';
import { Testbed } from '../src/testbed.js';
import { MiB, sortedKey } from './fill.js';
import { type LinkShape, LongLink } from './long-link.js';

interface Drained {
  readonly rate: number;
  readonly bytesPerRow: number;
}

const ROUNDS = 3;
const VALUE_BYTES = 100;
const LOOPBACK = { roundTripMs: 0, bytesPerSecond: Number.POSITIVE_INFINITY };
const FAR = { ...LOOPBACK, roundTripMs: 50 };

const { values } = parseArgs({
  options: { rows: { type: 'string', default: '1500000' }, megabits: { type: 'string', default: '100' } },
});
const narrow = { ...FAR, bytesPerSecond: Number(values.megabits) * 125_000 };
const rows = Number(values.rows);
const noise = randomBytes(16 * MiB);
const orders = Buffer.from(
  Array.from({ length: 100_000 }, (_, id) =>
    JSON.stringify({
      id,
      state: ['placed', 'paid', 'sent'][noise[id] % 3],
      cents: noise.readUInt16LE(id),
      unit: 'EUR',
    }),
  ).join(''),
);

await using bed = new Testbed();
const coordinator = await bed.coordinator();
const far = await bed.cluster(coordinator.key('/far'));
const farPort = Number(far.servers[0].name.split(',')[1]);
const link = await LongLink.start(farPort);
// A server dials the address in its peer's name, so the source's process is made to dial the relay for it.
await writeFile(
  bed.path('detour.cjs'),
  `const net = require('node:net');
  const { connect } = net;
  net.connect = (to, ...rest) => connect(to.port === ${farPort} ? { ...to, port: ${link.port} } : to, ...rest);`,
);
const near = await bed.cluster(coordinator.key('/near'), { env: { NODE_OPTIONS: '--require ./detour.cjs' } });
const [source, peer] = await Promise.all([near.connect(), far.connect()]);
await source.admin.addPeer('1', { clusterKey: far.key });

let tables = 0;
async function drain(count: number, content: Buffer, shape: LinkShape): Promise<Drained> {
  const table = `t${++tables}`;
  for (const { admin } of [source, peer]) await admin.createTable(table, { f: { replicationScope: 1 } });
  await source.admin.disablePeer('1');
  const writer = source.table(table).writer();
  for (let row = 0; row < count; row++) {
    const start = (row * VALUE_BYTES) % (content.length - VALUE_BYTES);
    const key = sortedKey(Math.imul(row, 0x9e3779b1) >>> 0);
    await writer.put(key, { 'f:a': content.subarray(start, start + VALUE_BYTES) });
  }
  await writer.close();
  await source.admin.flush(table);

  link.shape = shape;
  link.carriedBytes = 0;
  const startMs = performance.now();
  await source.admin.enablePeer('1');
  await source.admin.waitForReplication('1');
  const rate = (1000 * count) / (performance.now() - startMs);
  assert(link.carriedBytes > count, 'The batches went around the relay.');
  assert.equal(await peer.table(table).count(), count);
  // So that no compaction is left to disturb the next case.
  for (const { admin } of [source, peer]) await admin.disableTable(table).then(() => admin.dropTable(table));
  return { rate, bytesPerRow: link.carriedBytes / count };
}

await drain(rows, noise, LOOPBACK);
const rounds = [];
for (let round = 0; round < ROUNDS; round++) {
  rounds.push({ distant: await drain(rows, noise, FAR), loopback: await drain(rows, noise, LOOPBACK) });
}
const median = (drains: Drained[]): Drained => drains.sort((a, b) => a.rate - b.rate)[ROUNDS >> 1];
const [loopback, distant] = [median(rounds.map((each) => each.loopback)), median(rounds.map((each) => each.distant))];
report('drain over loopback', loopback.rate, 'rows/s');
report('  on the wire', loopback.bytesPerRow, 'bytes/row');
report('drain over 50 ms', distant.rate, 'rows/s');
report('  as a share of loopback', (100 * distant.rate) / loopback.rate, '%');
const text = await drain(Math.ceil(rows / 3), orders, narrow);
report(`drain of JSON over 50 ms and ${values.megabits} Mbit/s`, text.rate, 'rows/s');
report('  on the wire, for JSON', text.bytesPerRow, 'bytes/row');
report(
  '  against the most that it carries uncompressed',
  (text.rate * loopback.bytesPerRow) / narrow.bytesPerSecond,
  'times',
);
for (const [name, { admin }] of Object.entries({ source, peer })) {
  report(`peak memory of the ${name}`, (await admin.status()).servers[0].peakMemoryBytes / MiB, 'MiB');
}
