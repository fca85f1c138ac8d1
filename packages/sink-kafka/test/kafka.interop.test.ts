import { randomBytes } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { inspect } from 'node:util';
import { crc32 } from 'node:zlib';
import { deliveryOf, Mirror } from '@walship/replication-sink';
import { sinkChecks } from '@walship/replication-sink/conformance';
import { type Kafka, startKafka, TcpProxy } from '@walship/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { batchOf, openSink, put, recordOf, tableOf } from '../../replication-sink/test/sink-rig.js';
import { type KafkaSinkOptions, kafkaSink } from '../src/index.js';
import { createTopic, readTopic } from './target.js';

let kafka: Kafka;
const table = tableOf('t');
const open = (topic: string, options: Partial<KafkaSinkOptions> = {}) =>
  openSink(kafkaSink({ brokers: kafka.brokers, topic, ...options }));
const rows = (count: number) => Array.from({ length: count }, (_, index) => put(`${index}`));
const keysIn = async (topic: string) => (await readTopic(kafka.brokers, topic)).map(({ key }) => `${key}`);

beforeAll(async () => {
  kafka = await startKafka();
  // A new broker has no producer ids to give for a moment.
  await using sink = await open(await createTopic(kafka.brokers));
  while (!(await sink.tell(table).catch(() => undefined)));
}, 400_000);
afterAll(() => kafka?.close());

describe('conformance', () => {
  const setUp = async () => {
    const { brokers } = kafka;
    const topic = await createTopic(brokers);
    const read = async (name: string) => {
      const mirror = new Mirror();
      mirror.add(deliveryOf((await readTopic(brokers, topic)).map(({ message }) => message)));
      return mirror.rows(name);
    };
    return { createSink: () => kafkaSink({ brokers, topic }), read };
  };
  test.each(sinkChecks(setUp))('$name', ({ run }) => expect(run()).resolves.toBeUndefined());
});

test("a change is in its row's partition, after its table's event, from an idempotent producer that asks all replicas", async () => {
  const acks = new Set();
  const note = (context: unknown) => acks.add((context as { options: { acks: number } }).options.acks);
  subscribe('tracing:plt:kafka:producer:sends:start', note);
  onTestFinished(() => void unsubscribe('tracing:plt:kafka:producer:sends:start', note));
  const topic = await createTopic(kafka.brokers);
  await using sink = await open(topic, { requestBytesMax: 2000 });
  await sink.tell(table);
  await sink.edit(table, ...rows(30), ...rows(30));
  const records = await readTopic(kafka.brokers, topic);
  for (const partition of [0, 1, 2]) {
    const [first, ...rest] = records.filter((record) => record.partition === partition);
    const keys = rows(30).flatMap(([row]) => (crc32(row) % 3 === partition ? row : []));
    expect([first.message.kind, rest.map(({ key }) => `${key}`)]).toEqual(['table', [...keys, ...keys]]);
  }
  expect(records.every(({ producerId }) => producerId >= 0n)).toBe(true);
  expect([...acks]).toEqual([-1]);
});

test("a record over the broker's limit is named, and nothing sent after it is taken for a repeat", async () => {
  const topic = await createTopic(kafka.brokers, 3, { 'max.message.bytes': '3000' });
  await using sink = await open(topic);
  const batch = batchOf([table], [recordOf(table, [...rows(40), put('big', randomBytes(4000)), put('next')])]);
  await expect(sink.write(batch)).rejects.toMatchObject({
    changeId: batch.changes[40].id,
    message: expect.stringContaining('max.message.bytes'),
  });
  await sink.edit(table, put('later'));
  expect(await keysIn(topic)).toEqual(expect.arrayContaining([...rows(40).map(([row]) => row), 'later']));
});

test('a table whose topic is missing waits, others flow, and a gap reaches every topic', async () => {
  const topic = await createTopic(kafka.brokers, 1);
  await using sink = await open(topic, { topics: { own: 'own-topic' } });
  const tables = [tableOf('own'), table];
  const records = tables.map((each) => recordOf(each, [put(each.name)]));
  const { rejections } = await sink.write(batchOf(tables, records));
  expect([...rejections]).toEqual([['own', expect.stringContaining('Create the topic')]]);
  await createTopic(kafka.brokers, 1, {}, 'own-topic');
  await sink.write(batchOf(tables, records.slice(0, 1)));
  await sink.write(batchOf([], [], { gap: { sinceMs: 7 } }));
  expect([await keysIn(topic), await keysIn('own-topic')]).toEqual([
    ['t', ''],
    ['own', ''],
  ]);
});

test.each(['gzip', 'snappy', 'lz4'] as const)('the broker takes %s', async (compression) => {
  const topic = await createTopic(kafka.brokers, 1);
  await using sink = await open(topic, { compression });
  await sink.edit(table, ...rows(2));
  expect(await keysIn(topic)).toEqual(['0', '1']);
});

test('SASL lets the right password in, and no error shows a wrong one', async () => {
  const topic = await createTopic(kafka.brokers, 1);
  await using right = await open(topic, kafka.secured);
  await right.edit(table, put('a'));
  await using wrong = await open(topic, { ...kafka.secured, sasl: { ...kafka.secured.sasl, password: 'hunter2' } });
  const error = await wrong.edit(table, put('b')).catch(inspect);
  expect(error).toMatch(/authentication/i);
  expect(error).not.toContain('hunter2');
  expect(await keysIn(topic)).toEqual(['a']);
});

test('an abort ends a write to a silent broker, and the next write succeeds', async () => {
  const topic = await createTopic(kafka.brokers, 1);
  await using proxy = await TcpProxy.start(kafka.port);
  await using sink = await open(topic, { brokers: [`127.0.0.1:${proxy.port}`] });
  proxy.silence();
  await expect(
    sink.write(batchOf([table], [recordOf(table, [put('a')])], { signal: AbortSignal.timeout(50) })),
  ).rejects.toThrow('aborted');
  proxy.heal();
  await sink.edit(table, put('b'));
  expect(await keysIn(topic)).toEqual(['b']);
});

test('a silent broker at the head of the list holds up one write, and no more', async () => {
  const topic = await createTopic(kafka.brokers, 1);
  await using proxy = await TcpProxy.start(kafka.port);
  proxy.silence();
  await using sink = await open(topic, { brokers: [`127.0.0.1:${proxy.port}`, ...kafka.brokers] });
  const write = (patienceMs: number) =>
    sink.write(batchOf([table], [recordOf(table, [put('a')])], { signal: AbortSignal.timeout(patienceMs) }));
  await expect(write(50)).rejects.toThrow('aborted');
  await write(20_000);
  expect(await keysIn(topic)).toEqual(['a']);
});

// The chaos run starts the broker again.
test('a dead broker fails the write, and no change is blamed', async () => {
  await using sink = await open(await createTopic(kafka.brokers, 1));
  await sink.edit(table, put('a'));
  await kafka.kill();
  await expect(sink.edit(table, put('b'))).rejects.toMatchObject({
    changeId: undefined,
    message: expect.stringContaining('ECONNREFUSED'),
  });
});
