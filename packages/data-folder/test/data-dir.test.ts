import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Coordinator, decodeClusterId, parseClusterKey, Session } from '@walship/coord';
import { scratchFolder } from '@walship/testkit';
import { expect, onTestFinished, test, vi } from 'vitest';
import { claimDataDir, coordinatorDir, mayHostCoordinator } from '../src/data-dir.js';

async function setUp() {
  const scratch = scratchFolder();
  const dir = (name: string) => join(scratch.path, name);
  const coordinator = await Coordinator.start({ dataDir: coordinatorDir(dir('host')), port: 0 });
  onTestFinished(() => coordinator.close().then(scratch[Symbol.dispose]));
  const key = (parent: string) => `127.0.0.1:${coordinator.port}:${parent}`;
  const open = (parent: string) => Session.open(parseClusterKey(key(parent)));
  const claim = async (name: string, parent: string) => {
    await using session = await open(parent);
    return await claimDataDir(dir(name), session, key(parent));
  };
  return { dir, open, claim };
}

test('servers that start at once on a fresh folder agree on one id, which hbaseid holds', async () => {
  const { dir, open, claim } = await setUp();
  const ids = await Promise.all(Array.from({ length: 8 }, () => claim('a/b', '/a')));
  await using session = await open('/a');
  expect(new Set(ids)).toEqual(new Set([decodeClusterId((await session.get('/hbaseid'))!.data)]));
  expect(readdirSync(dir('a/b'))).toEqual(['cluster.json']);
  expect([dir('a/b'), dir('a/b/cluster.json')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test('of two fresh folders that race for one key, one is refused', async () => {
  const { claim } = await setUp();
  const results = await Promise.allSettled([claim('a', '/a'), claim('b', '/a')]);
  expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test.each(['before', 'after'])('a first start that dies %s creating hbaseid is finished by the next', async (when) => {
  const { dir, open, claim } = await setUp();
  await using session = await open('/a');
  const create = session.create.bind(session);
  vi.spyOn(session, 'create').mockImplementation(async (...args) => {
    if (when === 'after') await create(...args);
    throw new Error('died');
  });
  await expect(claimDataDir(dir('a'), session, 'key')).rejects.toThrow('died');
  const { clusterId } = JSON.parse(readFileSync(dir('a/cluster.json'), 'utf8'));
  expect(await claim('a', '/a')).toBe(clusterId);
  await expect(claim('a', '/b')).rejects.toThrow(/has no cluster at/);
});

test('a half-written draft does not stop the next start', async () => {
  const { dir, claim } = await setUp();
  mkdirSync(dir('a'));
  writeFileSync(dir('a/.cluster.json.1'), '{"form');
  expect(await claim('a', '/a')).toMatch(/^[0-9a-f-]{36}$/);
});

test('a refusal touches neither the folder nor the coordinator', async () => {
  const { dir, open, claim } = await setUp();
  await Promise.all([claim('a', '/a'), claim('b', '/b')]);
  const before = statSync(dir('a')).mtimeMs;
  await expect(claim('a', '/b')).rejects.toThrow(/belongs to cluster .* but .*:\/b is cluster/);
  await expect(claim('a', '/c')).rejects.toThrow(/the coordinator has no cluster at .*:\/c/);
  await expect(claim('fresh', '/a')).rejects.toThrow(/already exists/);
  await using session = await open('/c');
  expect([await session.stat('/'), existsSync(dir('fresh')), statSync(dir('a')).mtimeMs]).toEqual([
    undefined,
    false,
    before,
  ]);
});

test.each([
  ['{"format":3}', /has format 3, and this version reads format 2/],
  ['{"form', /is damaged/],
  ['null', /is damaged/],
  [undefined, /holds data but no cluster.json/],
])('a folder with data and the identity %s is refused', async (identity, message) => {
  const { dir, claim } = await setUp();
  mkdirSync(dir('a/WALs'), { recursive: true });
  if (identity) writeFileSync(dir('a/cluster.json'), identity);
  await expect(claim('a', '/a')).rejects.toThrow(message);
});

test('only a fresh folder, or the one that held it before, may host a coordinator', async () => {
  const { dir, claim } = await setUp();
  await Promise.all([claim('host', '/a'), claim('guest', '/b')]);
  expect(await Promise.all(['fresh', 'host', 'guest'].map(dir).map(mayHostCoordinator))).toEqual([true, true, false]);
  rmSync(coordinatorDir(dir('host')), { recursive: true });
  await expect(mayHostCoordinator(dir('host'))).rejects.toThrow(/coordinator is missing/);
});
