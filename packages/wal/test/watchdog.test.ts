import { expect, onTestFinished, test, vi } from 'vitest';
import { append, newLog, START } from './logs.js';

test.each(['an append', 'a roll'])('a sync that hangs in %s fails the writer, even if it ends later', async (kind) => {
  const onFailure = vi.fn();
  const { disk, writer } = await newLog({ syncTimeoutMs: 200, onFailure });
  const sync = disk.hold('datasync');
  await expect(kind === 'a roll' ? writer.roll() : append(writer, 'a')).rejects.toMatchObject({
    code: 'WAL_FAILED',
    message: expect.stringContaining('not answered in 200 ms'),
  });
  sync.release();
  await writer.close();
  expect([writer.end, disk.openFiles, onFailure.mock.calls.length]).toEqual([START, 0, 1]);
});

test('slow syncs that add up to more than the timeout are no failure, and an idle log has no timer', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { disk, writer } = await newLog({ syncTimeoutMs: 1000 });
  const appends = [append(writer, 'first')];
  let sync = disk.hold('datasync');
  for (let round = 0; round < 3; round++) {
    await sync.reached;
    vi.advanceTimersByTime(900);
    appends.push(append(writer, 'next'));
    const held = sync;
    if (round < 2) sync = disk.hold('datasync');
    held.release();
  }
  expect(await Promise.all(appends)).toEqual([1, 1, 1, 1]);
  await new Promise(setImmediate);
  vi.advanceTimersByTime(1000);
  expect(vi.getTimerCount()).toBe(0);
});

test.each([0, Number.NaN, 2 ** 31])('a timeout of %d is refused', async (syncTimeoutMs) => {
  await expect(newLog({ syncTimeoutMs })).rejects.toMatchObject({ code: 'WAL_INVALID' });
});
