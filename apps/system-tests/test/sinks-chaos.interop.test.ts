import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { retry } from '@walship/base';
import { deliveryOf, type Message, Mirror } from '@walship/replication-sink';
import { Archive } from '@walship/sink-archive';
import { scratchFolder, startKafka, startMinio, startPostgres } from '@walship/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { createTopic, readTopic } from '../../../packages/sink-kafka/test/target.js';
import { query, readMirror } from '../../../packages/sink-postgres/test/target.js';
import { Receiver } from '../../../packages/sink-webhook/test/target.js';
import { runChaos } from '../src/chaos/run.js';
import type { ChaosSink } from '../src/chaos/sinks.js';
import { runStateChaos } from '../src/chaos/state/run.js';
import { readArchive } from '../src/chaos/state/targets.js';

function sinkOf(name: string, options: object, target: Pick<ChaosSink, 'read' | 'restartTarget'>): ChaosSink {
  const built = JSON.stringify(new URL(`../../../packages/sink-${name}/dist/index.js`, import.meta.url));
  const module = `import { ${name}Sink } from ${built};\nexport default ${name}Sink(${JSON.stringify(options)});`;
  return { name, module, ...target };
}

/** Folds what a stream holds of a table. The run checks the order in which a sink took changes; this, the target's. */
function fold(messages: readonly Message[], table: string) {
  const [ids, highest] = [new Set<string>(), new Map<string, string>()];
  for (const message of messages) {
    if (message.kind !== 'change' || message.table !== table || ids.has(message.id)) continue;
    ids.add(message.id);
    if (message.copied || message.origin !== message.clusterId) continue;
    const before = highest.get(`${message.row}`) ?? '';
    if (message.version < before) throw new Error(`Row ${message.row} has change ${message.id} after ${before}.`);
    highest.set(`${message.row}`, message.version);
  }
  const mirror = new Mirror();
  mirror.add(deliveryOf(messages));
  return mirror.rows(table);
}

test('PostgreSQL, Kafka, a webhook and an archive in S3, each restarted amid faults, end up as the source', {
  timeout: 400_000,
}, async () => {
  await using postgres = await startPostgres();
  await using kafka = await startKafka();
  await using minio = await startMinio();
  const place = { location: `s3://${minio.bucket}`, endpoint: minio.endpoint, credentials: minio.credentials };
  const archive = new Archive(place);
  const receiver = await new Receiver().start();
  onTestFinished(() => receiver.close());
  const { brokers } = kafka;
  const topic = await createTopic(brokers);
  const inTopic = async () => (await readTopic(brokers, topic)).map(({ message }) => message);
  const sinks = [
    sinkOf(
      'postgres',
      { url: postgres.url },
      { read: (table) => readMirror(postgres.url, table), restartTarget: postgres.restart },
    ),
    sinkOf(
      'kafka',
      { brokers, topic },
      { read: async (table) => fold(await inTopic(), table), restartTarget: kafka.restart },
    ),
    sinkOf(
      'webhook',
      { url: receiver.url, secret: receiver.secret },
      {
        read: (table) => fold(receiver.messages, table),
        restartTarget: () => receiver.close().then(() => receiver.start()),
      },
    ),
    sinkOf('archive', place, { read: (table) => readArchive(archive, table), restartTarget: minio.restart }),
  ];
  const { violations, evidence, seen } = await runChaos({ seed: 1, faults: 12, sinks });
  expect(violations.slice(0, 10), `See ${evidence}`).toEqual([]);
  expect(seen.get('changes at sinks')).toBeGreaterThan(0);
  expect(await archive.check()).toMatchObject([{ problems: [] }]);
});

test('a PostgreSQL mirror that is restored or emptied, or whose source goes back, ends up as the source', {
  timeout: 400_000,
}, async () => {
  await using postgres = await startPostgres();
  using scratch = scratchFolder();
  const { url } = postgres;
  const run = (program: string, ...args: string[]) => promisify(execFile)(join(postgres.bin, program), args);
  // The sink writes meanwhile, and PostgreSQL may pick either side of a deadlock.
  const persist = (work: () => Promise<unknown>) => retry(work, { when: (error) => /deadlock/.test(`${error}`) });
  let dumps = 0;
  const mirror = {
    ...sinkOf('postgres', { url }, {}),
    read: (table: string) => readMirror(url, table),
    async copy() {
      const dump = join(scratch.path, `${++dumps}.dump`);
      await persist(() => run('pg_dump', '-Fc', '-n', 'walship', '-f', dump, url));
      return () => persist(() => run('pg_restore', '--clean', '--if-exists', '--single-transaction', '-d', url, dump));
    },
    empty: () => persist(() => query(url, 'DROP SCHEMA walship CASCADE')),
  };
  const only = /^postgres|source cluster (rolled back|cloned beside)/;
  const { violations, evidence, faults } = await runStateChaos({ seed: 1, faults: 5, only, targets: [mirror] });
  expect(violations.slice(0, 10), `See ${evidence}`).toEqual([]);
  expect(faults.size).toBe(5);
});
