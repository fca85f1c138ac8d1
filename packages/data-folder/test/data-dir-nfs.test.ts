import { readdir, readFile } from 'node:fs/promises';
import { Coordinator, parseClusterKey, Session } from '@walship/coord';
import { scratchFolder } from '@walship/testkit';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { claimDataDir, coordinatorDir } from '../src/data-dir.js';

vi.mock('node:fs/promises', { spy: true });
afterEach(() => void vi.resetAllMocks());

const failure = (code: string) => Object.assign(new Error(code), { code });

/** A cluster that another host has just started. */
async function startedElsewhere() {
  const scratch = scratchFolder();
  const coordinator = await Coordinator.start({ dataDir: coordinatorDir(scratch.path), port: 0 });
  onTestFinished(() => coordinator.close().then(scratch[Symbol.dispose]));
  const key = `127.0.0.1:${coordinator.port}:/a`;
  const claim = async () => {
    await using session = await Session.open(parseClusterKey(key));
    return await claimDataDir(scratch.path, session, key);
  };
  return { claim, clusterId: await claim() };
}

test('a server joins though its host remembers cluster.json as absent until the folder is opened', async () => {
  const { claim, clusterId } = await startedElsewhere();
  vi.mocked(readFile).mockRejectedValue(failure('ENOENT'));
  vi.mocked(readdir).mockImplementation(async () => {
    vi.mocked(readFile).mockReset();
    return [];
  });
  expect(await claim()).toBe(clusterId);
});

test('a server joins though another host replaces cluster.json while it is read', async () => {
  const { claim, clusterId } = await startedElsewhere();
  vi.mocked(readFile).mockRejectedValueOnce(failure('ESTALE'));
  expect(await claim()).toBe(clusterId);
});
