import { expect, test } from 'vitest';
import { readZnodes } from '../src/chaos/leftovers.js';
import { testbed } from '../src/for-test.js';
import { doubleFailover, failoverPair } from './failover-pair.js';

/** The tree must not grow with them, or moving a queue would pass the megabyte that ZooKeeper allows a request. */
const LOGS = 2000;

test('a queue keeps its offsets through two deaths, on Apache ZooKeeper', { timeout: 180_000 }, () =>
  doubleFailover(testbed(), 'zookeeper'),
);

test('a backlog of thousands of logs is taken over, reported and cleaned', { timeout: 600_000 }, async () => {
  const { source, here, write, peerRows, drain } = await failoverPair(testbed(), 'zookeeper', 2);
  await here.admin.disablePeer('1');
  const [owner] = source.servers;
  const written: string[] = [];
  for (let log = 0; log < LOGS; log++) {
    if (log % 500 === 0) written.push(...(await write(`${log}`)));
    await here.admin.rollLog({ server: owner.name });
  }
  await owner.kill();

  const queueOfOwner = async () =>
    (await here.admin.replicationStatus()).peers[0].queues.find((queue) => queue.owner === owner.name);
  await expect.poll(queueOfOwner, { interval: 200 }).toMatchObject({ kind: 'recovered', logs: LOGS + 1, error: null });
  const znodes = await readZnodes(source, '/');
  expect([...znodes].flat().join('').length).toBeLessThan(100_000);

  await drain(120_000);
  expect(await peerRows()).toEqual(written.sort());
});
