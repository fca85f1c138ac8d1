import { inspect } from 'node:util';
import { deliveryOf, Mirror } from '@walship/replication-sink';
import { sinkChecks } from '@walship/replication-sink/conformance';
import { Webhook } from 'standardwebhooks';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { batchOf, openSink, put, recordOf, tableOf } from '../../replication-sink/test/sink-rig.js';
import { type WebhookSinkOptions, webhookSink } from '../src/index.js';
import { newSecret, Receiver } from './target.js';

let receiver: Receiver;
beforeEach(async () => {
  receiver = await new Receiver().start();
});
afterEach(() => receiver.close());

const table = tableOf('t');
const create = (options: Partial<WebhookSinkOptions> = {}) =>
  webhookSink({ url: receiver.url, secret: receiver.secret, ...options });
const rows = (count: number) => Array.from({ length: count }, (_, index) => put(`${index}`));
const rowsTaken = () => receiver.messages.flatMap((message) => (message.kind === 'change' ? `${message.row}` : []));

describe('conformance', () => {
  const read = (name: string) => {
    const mirror = new Mirror();
    mirror.add(deliveryOf(receiver.messages));
    return mirror.rows(name);
  };
  test.each(sinkChecks(() => ({ createSink: () => create(), read })))('$name', ({ run }) =>
    expect(run()).resolves.toBeUndefined(),
  );
});

test('while a key is replaced, either one verifies a request, and no other does', async () => {
  const next = newSecret();
  await using sink = await openSink(create({ secret: [next, receiver.secret] }));
  await sink.edit(table, put('a'));
  const [{ body, headers }] = receiver.requests as { body: string; headers: never }[];
  expect(new Webhook(next).verify(body, headers)).toMatchObject({ type: 'walship.messages' });
  expect(() => new Webhook(newSecret()).verify(body, headers)).toThrow();
});

test('a repeat has the same id after a restart and under a new key, and other changes have another', async () => {
  const record = recordOf(table, rows(2));
  for (const [sent, secret] of [
    [record, receiver.secret],
    [record, [newSecret(), receiver.secret]],
    [recordOf(table, rows(2)), receiver.secret],
  ] as const) {
    await using sink = await openSink(create({ secret }));
    await sink.write(batchOf([table], [sent]));
  }
  const [first, repeat, other] = receiver.requests.map(({ headers }) => headers['webhook-id']);
  expect(repeat).toBe(first);
  expect(other).not.toBe(first);
});

test('with one message to a request, ids do not depend on how batches are cut', async () => {
  await using sink = await openSink(create({ messagesPerRequestMax: 1 }));
  const records = rows(3).map((edit) => recordOf(table, [edit]));
  await sink.write(batchOf([table], records.slice(0, 2)));
  await sink.write(batchOf([table], records.slice(1)));
  expect([receiver.requests.length, rowsTaken()]).toEqual([4, ['0', '1', '2']]);
});

test('bodies keep to their limit and their order, and a gap is told', async () => {
  await using sink = await openSink(create({ bodyBytesMax: 2000 }));
  await sink.edit(table, ...rows(50));
  expect(Math.max(...receiver.requests.map(({ body }) => body.length))).toBeLessThanOrEqual(2000);
  expect(rowsTaken()).toEqual(rows(50).map(([row]) => row));
  await sink.write(batchOf([], [], { gap: { sinceMs: 7 } }));
  expect(receiver.messages.at(-1)).toMatchObject({ kind: 'gap', sinceMs: 7 });
});

test.each([413, 422])('%i names the one change at fault, after those before it', async (status) => {
  receiver.answer = (response, { messages }) =>
    response.writeHead(messages.some((each) => each.kind === 'change' && `${each.row}` === '5') ? status : 200).end();
  await using sink = await openSink(create());
  const batch = batchOf([table], [recordOf(table, rows(20))]);
  await expect(sink.write(batch)).rejects.toMatchObject({ changeId: batch.changes[5].id });
  expect(rowsTaken()).toEqual(['0', '1', '2', '3', '4']);
});

test.each([
  [429, '7', 7000],
  [413, '2', 2000],
  [503, 'Fri, 01 Jan 2100 00:00:00 GMT', 3_600_000],
  [503, 'Mon, 01 Jan 2001 00:00:00 GMT', undefined],
  [500, 'soon', undefined],
  [410, '', 60_000],
])('%i with Retry-After %j asks for a pause of %s ms, and blames no change', async (status, value, retryAfterMs) => {
  receiver.answer = (response) => response.writeHead(status, { 'retry-after': value }).end();
  await using sink = await openSink(create());
  await expect(sink.edit(table, put('a'))).rejects.toMatchObject({ retryAfterMs, changeId: undefined });
});

test("a date without a zone in Retry-After is in GMT, whatever this machine's zone", async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  onTestFinished(() => void vi.unstubAllEnvs());
  const [weekday, day, month, year, time] = new Date(Date.now() + 600_000).toUTCString().split(/,? /);
  const retryAfter = `${weekday} ${month} ${day} ${time} ${year}`;
  receiver.answer = (response) => response.writeHead(503, { 'retry-after': retryAfter }).end();
  await using sink = await openSink(create());
  await expect(sink.edit(table, put('a'))).rejects.toMatchObject({ retryAfterMs: expect.closeTo(600_000, -5) });
});

test('a switch of protocols fails the write', async () => {
  receiver.answer = (response) => response.writeHead(101, { connection: 'upgrade', upgrade: 'websocket' }).end();
  await using sink = await openSink(create());
  await expect(sink.edit(table, put('a'))).rejects.toThrow('did not answer');
});

test.each([301, 307])('a %i is not followed', async (status) => {
  receiver.answer = (response) => response.writeHead(status, { location: `${receiver.url}/moved` }).end();
  await using sink = await openSink(create());
  await expect(sink.edit(table, put('a'))).rejects.toThrow('Redirects are not followed');
  expect(receiver.requests).toHaveLength(1);
});

test.each([1, 100_000])('a response that never ends is cut off after %i bytes', async (bytes) => {
  let isCut = false;
  receiver.answer = (response) => response.on('close', () => (isCut = true)).write(Buffer.alloc(bytes));
  await using sink = await openSink(create());
  await sink.edit(table, put('a'));
  await expect.poll(() => isCut).toBe(true);
});

test('an abort ends a request that gets no answer', async () => {
  const attempt = new AbortController();
  receiver.answer = () => attempt.abort();
  await using sink = await openSink(create());
  await expect(sink.write(batchOf([table], [recordOf(table, rows(1))], { signal: attempt.signal }))).rejects.toThrow(
    'aborted',
  );
});

test('no error shows a secret, even one that the receiver echoes', async () => {
  const url = `${receiver.url.replace('//', '//user:hunter2@')}/hunter2?token=hunter2`;
  await using sink = await openSink(create({ url, headers: { 'x-key': 'hunter2' } }));
  receiver.answer = (response) => response.writeHead(403, 'hunter2').end(`hunter2 ${receiver.secret}`);
  const refused = await sink.edit(table, put('a')).catch(inspect);
  expect(receiver.requests[0].headers).toMatchObject({
    authorization: `Basic ${btoa('user:hunter2')}`,
    'x-key': 'hunter2',
  });
  await receiver.close();
  const unreachable = await sink.edit(table, put('a')).catch(inspect);
  expect([refused, unreachable]).toEqual([expect.stringContaining('403'), expect.stringContaining('did not answer')]);
  expect(`${refused} ${unreachable}`).not.toMatch(/hunter2|whsec_/);
});

test.each([
  { url: undefined },
  { url: 'hunter2' },
  { url: 'ftp://127.0.0.1/hunter2' },
  { url: 'http://hooks.invalid/hunter2' },
  { url: 'http://user:hunter2%@127.0.0.1/' },
  { secret: 'hunter2' },
  { secret: 'whsec_hunter2' },
  { secret: [] },
  { headers: { 'webhook-id': 'hunter2' } },
  { headers: { a: 'hunter2\n' } },
  { ca: 'hunter2' },
  { bodyBytesMax: 0 },
  { secrets: 'hunter2' },
])('%j is refused at creation, by name and without its value', (options) => {
  expect(() => create(options as never)).toThrow(new RegExp(`^(?!.*hunter2).*option '${Object.keys(options)}'`));
});
