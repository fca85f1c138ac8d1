import fs from 'node:fs';
import { scratchFolder } from '@walship/testkit';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LogFolder } from '../src/index.js';
import { append, OWNER } from './logs.js';

const EXT4 = 0xef53;
const NFS = 0x6969;

/** A real folder that claims to be of `type`, under a clock that only its blocking syncs move. */
async function logOn(type: number) {
  const scratch = scratchFolder();
  const clock = { nowMs: 0 };
  const now = vi.spyOn(performance, 'now').mockImplementation(() => clock.nowMs);
  const fdatasyncSync = vi.fn(fs.fdatasyncSync);
  const statfs = async (path: string) => ({ ...(await fs.promises.statfs(path)), type });
  const disk = { writevSync: fs.writevSync, fdatasyncSync, promises: { ...fs.promises, statfs } };
  const writer = await new LogFolder({ root: scratch.path, disk }).create(OWNER);
  onTestFinished(async () => {
    now.mockRestore();
    await writer.close();
    scratch[Symbol.dispose]();
  });
  await append(writer, 'lays down the zeros');
  return { writer, fdatasyncSync, clock };
}

test('a small record is synced on the event loop while that is quick, and a large one never', async () => {
  const { writer, fdatasyncSync, clock } = await logOn(EXT4);
  await append(writer, 'large'.repeat(4000));
  await Promise.all(Array.from({ length: 17 }, () => append(writer, 'one of many')));
  expect(fdatasyncSync).toHaveBeenCalledTimes(0);
  fdatasyncSync.mockImplementationOnce(() => {
    clock.nowMs += 50;
  });
  await append(writer, 'slow');
  await append(writer, 'through the pool');
  expect(fdatasyncSync).toHaveBeenCalledTimes(1);
  await append(writer, 'quick again');
  expect(fdatasyncSync).toHaveBeenCalledTimes(2);
});

test('a network filesystem is never synced on the event loop', async () => {
  const { writer, fdatasyncSync } = await logOn(NFS);
  await append(writer, 'small');
  expect(fdatasyncSync).not.toHaveBeenCalled();
});

test('a sync that fails on the event loop ends the writer, and is not retried', async () => {
  const { writer, fdatasyncSync } = await logOn(EXT4);
  const { end } = writer;
  fdatasyncSync.mockImplementationOnce(() => {
    throw new Error('EIO');
  });
  await expect(append(writer, 'doomed')).rejects.toMatchObject({ code: 'WAL_FAILED' });
  await expect(append(writer, 'refused')).rejects.toMatchObject({ code: 'WAL_FAILED' });
  expect([writer.end, fdatasyncSync.mock.calls.length]).toEqual([end, 1]);
});
