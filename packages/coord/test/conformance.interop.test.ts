import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { type ApacheZooKeeper, startApacheZooKeeper } from '@walship/testkit';
import { beforeAll, expect, test } from 'vitest';
import { conformance } from './conformance.js';
import { impostor, keyFor, open, openPair, startCoordinator } from './fixture.js';

let zooKeeper: ApacheZooKeeper;

beforeAll(async () => {
  zooKeeper = await startApacheZooKeeper();
  return () => zooKeeper.close();
});

conformance(() => zooKeeper.addresses[0].port);

test('a session expires when its ZooKeeper is replaced by one that has seen fewer transactions', async () => {
  const { port } = zooKeeper.addresses[0];
  const { other } = await openPair(port);
  const { czxid } = (await other.stat('/'))!;
  const former = await startCoordinator();
  const session = await open(keyFor(former.port), { sessionTimeoutMs: 1000 });
  await session.ensure('/');
  await Promise.all(Array.from({ length: czxid + 100 }, () => session.set('/', '')));
  await former.close();
  await impostor((socket) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {}), former.port);
  await expect(session.get('/')).rejects.toMatchObject({ code: 'SESSION_EXPIRED' });
});
