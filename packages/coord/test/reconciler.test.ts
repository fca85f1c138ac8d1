import { once } from 'node:events';
import { type Deferred, deferred } from '@walship/base';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Reconciler, type Session, type Watcher } from '../src/index.js';
import { openPair, startCoordinator } from './fixture.js';

async function reconciling(pass: (session: Session, watcher: Watcher) => Promise<unknown>, intervalMs?: number) {
  const pair = await openPair((await startCoordinator()).port);
  const onError = vi.fn();
  const passes = vi.fn(async (watcher: Watcher) => void (await pass(pair.session, watcher)));
  const reconciler = new Reconciler(pair.session, passes, { onError, intervalMs });
  onTestFinished(() => reconciler.close());
  return { ...pair, reconciler, passes, onError };
}

test('follows stored state from the start and through watches', async () => {
  let names: string[] | undefined;
  const { other } = await reconciling(async (session, watcher) => {
    names = (await session.children('/', watcher))?.names;
  });
  await expect.poll(() => names).toEqual([]);
  await other.create('/a');
  await expect.poll(() => names).toEqual(['a']);
  await other.create('/b');
  await expect.poll(() => names).toEqual(['a', 'b']);
});

test('runs on reconnection', async () => {
  const { reconciler, proxy, passes } = await reconciling(async () => {});
  await reconciler.run();
  proxy.cut();
  proxy.heal();
  await expect.poll(() => passes).toHaveBeenCalledTimes(2);
});

test('runs on the interval until the session ends', async () => {
  const { reconciler, session, passes } = await reconciling(async () => {}, 5);
  await expect.poll(() => passes.mock.calls.length).toBeGreaterThan(2);
  await session.close();
  await expect(reconciler.run()).rejects.toMatchObject({ code: 'CLOSED' });
});

test('triggers during a pass cause one more, which is the one that run and close wait for', async () => {
  const gates: Deferred[] = [];
  const { reconciler } = await reconciling(() => gates[gates.push(deferred()) - 1].promise);
  await expect.poll(() => gates.length).toBe(1);
  const settled = vi.fn();
  const running = reconciler.run().then(settled);
  for (let count = 0; count < 10; count++) reconciler.trigger();
  gates[0].resolve();
  await expect.poll(() => gates.length).toBe(2);
  const closing = reconciler.close().then(settled);
  await new Promise(setImmediate);
  expect(settled).not.toHaveBeenCalled();
  gates[1].resolve();
  await Promise.all([running, closing]);
  expect(gates).toHaveLength(2);
});

test('a failed pass is reported and retried', async () => {
  let failuresLeft = 3;
  const { reconciler, passes, onError } = await reconciling(async () => {
    if (failuresLeft-- > 0) throw new Error('not yet');
  }, 600_000);
  await expect(reconciler.run()).rejects.toThrow('not yet');
  await expect.poll(() => passes).toHaveBeenCalledTimes(4);
  expect(onError).toHaveBeenCalledTimes(3);
});

test('closing does not hang on a pass that waits for a lost coordinator', async () => {
  const { reconciler, session, proxy, passes, onError } = await reconciling((session) => session.get('/'));
  proxy.silence();
  await expect.poll(() => passes).toHaveBeenCalledOnce();
  const closing = reconciler.close();
  proxy.cut();
  await Promise.all([closing, once(session, 'disconnected')]);
  await session.close();
  await expect.poll(() => passes.mock.settledResults[0].type).toBe('rejected');
  expect(onError).not.toHaveBeenCalled();
});
