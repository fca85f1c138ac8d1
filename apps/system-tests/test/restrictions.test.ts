import { Readable, Writable } from 'node:stream';
import { connect } from '@walship/client';
import { decodeNode, encodeNode, parseClusterKey, Session } from '@walship/coord';
import { runShell } from '@walship/shell';
import { expect, test } from 'vitest';
import { testbed } from '../src/for-test.js';
import { archivingSite } from './archive-site.js';
import { Site } from './replication-sites.js';

test('attributes are refused by name from the shell and the client, unless harmless', async () => {
  const { key, admin } = await Site.start();
  const shell = async (line: string) => {
    let text = '';
    const stdout = new Writable({
      write(chunk, _, done) {
        text += chunk;
        done();
      },
    });
    await runShell({ connect: () => connect(key), stdin: Readable.from([line]), stdout, stderr: stdout, version: '1' });
    return text;
  };
  for (const [line, name] of [
    ["create 'x', 'f', COMPACTION_ENABLED => false", 'COMPACTION_ENABLED'],
    ["alter 't', SPLIT_ENABLED => 'no'", 'SPLIT_ENABLED'],
    ["alter 't', METADATA => {'split_enabled' => 'false'}", 'split_enabled'],
    ["alter 't', METADATA => {'coprocessor$1' => '|com.example.Guard|1|'}", 'coprocessor\\$1'],
    ["alter 't', {NAME => 'f', ENCRYPTION => 'AES'}", 'ENCRYPTION'],
    ["alter 't', {NAME => 'f', CONFIGURATION => {'hbase.server.keyvalue.maxsize' => '9'}}", 'keyvalue.maxsize'],
    ["create_namespace 'n', {'hbase.namespace.quota.maxtables' => '1'}", 'maxtables'],
    [`add_peer '1', CLUSTER_KEY => '${key}2', CONFIG => {'hbase.rpc.protection' => 'privacy'}`, 'protection'],
  ]) {
    expect(await shell(line)).toMatch(new RegExp(`ERROR: .*${name}.* is not supported\\. \\w`));
  }
  expect(await shell("alter 't', COMPACTION_ENABLED => 'TRUE', MERGE_ENABLED => false")).not.toContain('ERROR');
  const secret = admin.createTable('x', { f: { attributes: { ENCRYPTION_KEY: 'secret' } } });
  await expect(secret).rejects.toThrow(/^ENCRYPTION_KEY is not supported/);
});

test('a read-only gateway serves GET and nothing else', async () => {
  const site = await Site.start();
  await site.put('a');
  const gateway = testbed().launch(['rest', '--cluster', site.key, '--port', '0', '--set', 'hbase.rest.readonly=TRUE']);
  const url = /http\S+/.exec(`${await gateway.ready()}`)![0];
  const statusOf = async (line: string) => {
    const [method, path] = line.split(' ');
    return (await fetch(url + path, { method })).status;
  };
  const changes = ['DELETE /t/schema', 'DELETE /t/a', 'PUT /t/b/f:q', 'POST /namespaces/n', 'PUT /t/scanner'];
  expect(await Promise.all(changes.map(statusOf))).toEqual(changes.map(() => 403));
  expect(await Promise.all(['GET /t/a', 'HEAD /t/a', 'GET /t/*'].map(statusOf))).toEqual([200, 200, 200]);
});

test('a table that was stored with a refused attribute is copied to a peer and restored without it', async () => {
  const [{ site, begin, restore }, peer] = await Promise.all([archivingSite(), Site.start({ tables: [] })]);
  await site.cluster.servers[0].stop();
  const session = await Session.open(parseClusterKey(site.key));
  const record = decodeNode<{ schema: object }>((await session.get('/tables/t'))!.data, '/tables/t');
  const attributes = { COMPACTION_ENABLED: 'false', owner: 'sales' };
  await session.set('/tables/t', encodeNode({ ...record, schema: { ...record.schema, attributes } }));
  await Promise.all([session.close(), site.cluster.addServer()]);

  await Promise.all([begin(), site.shipTo(peer)]);
  await site.admin.enableTableReplication('t');
  const restored = await restore('--until latest --suffix 2');
  expect(restored).toMatchObject({ code: 0, stderr: expect.stringContaining('COMPACTION_ENABLED') });
  const copies = await Promise.all([peer.admin.describeTable('t'), site.admin.describeTable('t2')]);
  expect(copies.map((copy) => copy.attributes)).toEqual([{ owner: 'sales' }, { owner: 'sales' }]);
});
