import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { batchOf, openSink, put, recordOf, tableOf } from '../../replication-sink/test/sink-rig.js';
import { type KafkaSinkOptions, kafkaSink } from '../src/index.js';

test.each([
  ['brokers', { brokers: [] }],
  ['brokers', { brokers: '127.0.0.1:9092' }],
  ['brokers', { brokers: ['user:hunter2@127.0.0.1:9092'] }],
  ['brokers', { brokers: ['127.0.0.1:99999'] }],
  ['brokers', { brokers: ['::1:9092'] }],
  ['topic', { topic: undefined }],
  ['topic', { topic: 'ns:table' }],
  ['topics', { topics: { t: '..' } }],
  ['tls', { tls: 'hunter2' }],
  ['tls', { brokers: ['127.0.0.1:9092', 'kafka.invalid:9092'] }],
  ['mechanism', { sasl: { mechanism: 'plain', username: 'u', password: 'hunter2' } }],
  ['username', { sasl: { mechanism: 'PLAIN', password: 'hunter2' } }],
  ['compression', { compression: 'zstd' }],
  ['requestBytesMax', { requestBytesMax: 1.5 }],
  ['acks', { acks: 1 }],
])('%s in %j is refused at creation, by name and without its value', (name, options) => {
  const create = () => kafkaSink({ brokers: ['127.0.0.1:9092'], topic: 't', ...options } as never);
  expect(create).toThrow(new RegExp(`^(?!.*hunter2).*option '${name}'`));
});

test.each([true, false])('a broker on another machine is taken with tls: %s', (tls) => {
  expect(() => kafkaSink({ brokers: ['kafka.invalid:9092'], topic: 't', tls })).not.toThrow();
});

const table = tableOf('t');

/** The first bytes that a write sends to a broker at `host`. */
async function greetingTo(host: string, options: Partial<KafkaSinkOptions>) {
  const attempt = new AbortController();
  let greeting = '';
  const server = createServer((socket) =>
    socket.once('data', (bytes: Buffer) => {
      greeting = bytes.toString('latin1');
      socket.destroy();
      attempt.abort();
    }),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, host.replace(/[[\]]/g, '')), 'listening');
  const brokers = [`${host}:${(server.address() as AddressInfo).port}`];
  await using sink = await openSink(kafkaSink({ brokers, topic: 't', ...options }));
  await sink.write(batchOf([table], [recordOf(table, [put('r')])], { signal: attempt.signal })).catch(() => {});
  return greeting;
}

test("TLS asks for the name that was given, or else the broker's, and never for an address", async () => {
  expect(await greetingTo('127.0.0.1', { tls: { servername: 'kafka.test' } })).toContain('kafka.test');
  expect(await greetingTo('localhost', { tls: true })).toContain('localhost');
  expect(await greetingTo('127.0.0.1', { tls: true })).toMatch(/^(?!.*127\.0\.0\.1)./s);
});

const hasIpv6 = Object.values(networkInterfaces()).some((addresses) => addresses?.some((a) => a.address === '::1'));
test.runIf(hasIpv6)('a broker may have an IPv6 address', async () => {
  expect(await greetingTo('[::1]', {})).toContain('walship');
});
