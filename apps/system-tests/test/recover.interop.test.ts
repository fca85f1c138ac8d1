import { parseClusterKey, Session } from '@walship/coord';
import { test } from 'vitest';
import { testbed } from '../src/for-test.js';
import { recoverOnto } from './recover-site.js';

test('a cluster whose znodes were deleted from Apache ZooKeeper is recovered there', async () => {
  const bed = testbed();
  const zookeeper = await bed.coordinator('zookeeper');
  await recoverOnto(bed, zookeeper.key('/top/hbase'), async () => {
    await using session = await Session.open(parseClusterKey(zookeeper.key('/top')));
    await session.deleteTree('/hbase');
  });
});
