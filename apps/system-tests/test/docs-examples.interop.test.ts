/**
 * Runs the guides' blocks as they are printed, with this test's clusters in place of the default addresses. The READMEs'
 * programs are in install.interop.test.ts, and the guides to sinks and security are with those subjects' tests.
 */
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { connect } from '@walship/client';
import { runShell } from '@walship/shell';
import { expect, test } from 'vitest';
import type { ClusterOptions } from 'walship';
import { testbed } from '../src/for-test.js';
import { CHECKOUT, readPage } from './markdown.js';
import { Site } from './replication-sites.js';

const blocks = (page: string, ...languages: string[]) =>
  readPage(page)
    .blocks.filter(({ language }) => languages.includes(language))
    .map(({ code }) => code);

/** A reader's folder, with the packages and the command installed, and the two clusters of the README. */
async function reader(options: ClusterOptions = {}) {
  const bed = testbed();
  const [source, backup] = await Promise.all([Site.start({ tables: [], ...options }), Site.start({ tables: [] })]);
  mkdirSync(bed.path('bin'));
  symlinkSync(join(CHECKOUT, 'apps/cluster/bin/walship.js'), bed.path('bin', 'walship'));
  symlinkSync(join(CHECKOUT, 'apps/system-tests/node_modules'), bed.path('node_modules'));
  const env = { PATH: `${bed.path('bin')}:${process.env.PATH}`, WALSHIP_CLUSTER: source.key };
  const here = (code: string) =>
    code.replace(/127\.0\.0\.1:2181:\/hbase(_backup)?/g, (_, isBackup) => (isBackup ? backup : source).key);
  const run = async (command: string, ...args: string[]) =>
    (await promisify(execFile)(command, args, { cwd: bed.path(), env })).stdout;

  return {
    ...{ bed, source, backup },
    sh: (code: string) => run('bash', '-eo', 'pipefail', '-c', here(code)),
    node: (code: string) => run(process.execPath, '--input-type=module', '--eval', here(code)),
    async shell(code: string, { key } = source) {
      const stdout = new PassThrough();
      const [printed, stdin] = [text(stdout), Readable.from([here(code)])];
      const streams = { stdin, stdout, stderr: stdout };
      const exitCode = await runShell({ connect: () => connect(key), ...streams, version: '', nonInteractive: true });
      stdout.end();
      expect(exitCode, await printed).toBe(0);
      return printed;
    },
  };
}

test("the README's two clusters replicate", async () => {
  const { shell, backup } = await reader();
  const [script] = blocks('README.md', 'ruby');
  expect(await shell(script)).toContain('GOODROWS=1');
  expect(await backup.rows('orders')).toEqual(['row1']);
});

test('the shell and filters', async () => {
  const { shell, backup } = await reader();
  for (const script of blocks('docs/shell.md', 'ruby')) await shell(script);
  expect(await backup.db.table('orders').count()).toBe(1000);
  expect(await shell(blocks('docs/filters.md', 'ruby').join('\n'))).toContain('1 row(s)');
});

test('the client', async () => {
  const { node, source } = await reader();
  const [first, ...others] = blocks('docs/client.md', 'js');
  const rest = others.map((code) => `{\n${code}\n}\n`).join('');
  expect(await node(first.replace(/^(?=await db\.close)/m, () => rest))).toBe('paid\n');
  expect(await source.db.table('orders').count({ prefix: 'bulk' })).toBe(1000);
});

test('replication and verify', async () => {
  const { node, backup } = await reader();
  await backup.admin.createTable('orders', ['f1', 'f2']);
  const code = ['replication', 'verify'].map((page) => blocks(`docs/${page}.md`, 'js', 'ts')[0]).join('\n');
  const opening = "const db = await (await import('@walship/client')).connect();";
  expect(await node(`${opening}\n${code}\nconsole.log(report.isEqual);\nawait db.close();`)).toBe('true\n');
  expect((await backup.db.table('orders').get('row1'))?.toObject()).toEqual({ 'f1:a': 'shipped' });
});

test('import and export', async () => {
  const { sh, bed, source, backup } = await reader();
  await source.admin.createTable('events', ['f']);
  for (const { admin } of [source, backup]) await admin.createTable('people', ['f']);
  writeFileSync(bed.path('people.csv'), 'id,name,city\nuser1,Zoë,Oslo\n');
  writeFileSync(bed.path('people.tsv'), 'user2\tAl\tLima\n');
  writeFileSync(bed.path('events.jsonl'), '{"id":"e1","kind":"login"}\n');
  for (const script of blocks('docs/import-export.md', 'sh')) await sh(script);
  expect([await backup.rows('people'), await source.rows('events')]).toEqual([['user1', 'user2'], ['e1']]);
});
