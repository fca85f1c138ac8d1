import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { freePort } from '@walship/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { keyFor, newFolder, open, openPair, startCoordinator } from './fixture.js';

async function spawnCoordinator(dataDir: string, wantedPort?: number) {
  const port = wantedPort ?? (await freePort());
  const command = ['--import', 'tsx', join(import.meta.dirname, 'serve.ts'), dataDir, `${port}`];
  const child = spawn(process.execPath, command, { cwd: import.meta.dirname, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const kill = async () => void (child.kill('SIGKILL') && (await exited));
  onTestFinished(kill);
  expect(String(await Promise.race([once(child.stdout, 'data'), exited]))).toBe(`${port}\n`);
  return { child, kill, port };
}

test('kill -9 under load loses no acknowledged write, session or zxid, and leaves no lock', async () => {
  const dataDir = newFolder();
  let server = await spawnCoordinator(dataDir);
  const session = await open(keyFor(server.port));
  await session.ensure('/');
  await session.create('/e', '', { ephemeral: true });
  const acknowledged: string[] = [];
  let [count, zxid] = [0, 0];
  // The padding brings snapshots, so that a kill may fall within one.
  const padding = Buffer.alloc(20_000);
  const write = async () => {
    while (session.isConnected) {
      const name = `n${count++}`;
      const [, stat] = await session.multi([
        { type: 'create', path: `/${name}` },
        { type: 'set', path: '/', data: padding },
      ]);
      expect(stat!.mzxid).toBeGreaterThan(zxid);
      zxid = stat!.mzxid;
      acknowledged.push(name);
    }
  };
  for (const goal of [300, 600]) {
    const writers = Promise.allSettled(Array.from({ length: 16 }, write));
    const target = acknowledged.length + goal;
    await expect.poll(() => acknowledged.length).toBeGreaterThan(target);
    await server.kill();
    for (const end of await writers) if (end.status === 'rejected') expect(end.reason.code).toBe('CONNECTION_LOST');
    server = await spawnCoordinator(dataDir, server.port);
    const { names, stat } = (await session.children('/'))!;
    const present = new Set(names);
    expect(['e', ...acknowledged].filter((name) => !present.has(name))).toEqual([]);
    expect(stat.version).toBe(names.length - 1);
  }
});

test('time during which the coordinator was frozen or down expires nobody, but the dead still expire', async () => {
  const dataDir = newFolder();
  const server = await spawnCoordinator(dataDir);
  const session = await open(keyFor(server.port), { sessionTimeoutMs: 1500 });
  await session.create('/', '', { ephemeral: true });
  // A session elsewhere, which starts its silence later and must expire, measures out more than a timeout.
  const outlastTimeout = async (action: () => unknown) => {
    const witness = await openPair((await startCoordinator()).port, { sessionTimeoutMs: 1600 });
    await action();
    await witness.session.create('/e', '', { ephemeral: true });
    witness.proxy.cut();
    await expect.poll(() => witness.other.stat('/e')).toBeUndefined();
  };
  await outlastTimeout(() => server.child.kill('SIGSTOP'));
  await expect(startCoordinator(dataDir)).rejects.toMatchObject({ code: 'DATA_DIR_IN_USE' });
  server.child.kill('SIGCONT');
  expect(await session.stat('/')).toBeDefined();

  const dead = await open(keyFor(server.port, '/dead'), { sessionTimeoutMs: 1500 });
  await dead.create('/', '', { ephemeral: true });
  await outlastTimeout(server.kill);
  await dead.close();
  await startCoordinator(dataDir, server.port);
  const observer = await open(keyFor(server.port, '/dead'));
  expect(await observer.stat('/')).toBeDefined();
  await expect.poll(() => observer.stat('/')).toBeUndefined();
  expect(await session.stat('/')).toBeDefined();
});
