import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { restrictionsLike, restrictionsLost } from '@walship/bulk';
import { scratchFolder } from '@walship/testkit';
import { expect, test } from 'vitest';
import { loadConfiguration } from '../src/config/load.js';
import { startCluster } from '../src/start-cluster.js';

const HBASE = 'org.apache.hadoop.hbase';

/** A key, a value that is refused, and one that is harmless. */
const SETTINGS = [
  ['hbase.security.authentication', 'Kerberos', 'SIMPLE'],
  ['hbase.security.authorization', 'TRUE', 'False'],
  ['hbase.rpc.protection', 'authentication,privacy', 'Authentication'],
  ['hbase.rest.ssl.enabled', 'true', 'false'],
  ['hbase.rest.csrf.enabled', 'true', 'false'],
  ['hbase.zookeeper.property.authProvider.1', 'SASLAuthenticationProvider', ''],
  ['hbase.regionserver.wal.encryption', 'true', 'false'],
  ['hbase.quota.enabled', 'true', 'false'],
  ['hbase.table.max.rowsize', '1000', '1073741824'],
  ['hbase.regionserver.info.bindAddress', '127.0.0.1', '0.0.0.0'],
  ['hbase.regionserver.region.split.policy', `${HBASE}.regionserver.KeyPrefixRegionSplitPolicy`, 'SteppingSplitPolicy'],
  [
    'hbase.coprocessor.region.classes',
    `${HBASE}.coprocessor.Export,${HBASE}.security.access.AccessController`,
    `${HBASE}.coprocessor.Export, ${HBASE}.coprocessor.AggregateImplementation`,
  ],
];

test.each(['xml', 'mjs', '--set'])('settings from %s are all refused by name, unless harmless', async (door) => {
  using folder = scratchFolder();
  const load = (column: number) => {
    const pairs = [['hbase.regionserver.hostname', 'db1'], ...SETTINGS.map((row) => [row[0], row[column]])];
    if (door === '--set') return loadConfiguration({ set: pairs.map((pair) => pair.join('=')) });
    const config = join(folder.path, `${column}.${door}`);
    const xml = pairs.map(([name, value]) => `<property name="${name}" value="${value}"/>`).join('');
    const module = `export default ${JSON.stringify({ settings: Object.fromEntries(pairs) })}`;
    writeFileSync(config, door === 'xml' ? `<configuration>${xml}</configuration>` : module);
    return loadConfiguration({ config });
  };
  const message = await load(1).then(String, String);
  expect(SETTINGS.filter(([key]) => !message.includes(`${key} = `))).toEqual([]);
  expect(message).toContain('walship security init');
  await load(2);
});

test("an import carries over what HBase's table forbids, and names what it cannot", async () => {
  await using cluster = await startCluster();
  const { admin } = await cluster.connect();
  const theirs = { attributes: { SPLIT_ENABLED: 'false', READONLY: 'TRUE', IS_META: 'false' }, families: [] };
  await Promise.all([admin.createTable('like', ['f'], restrictionsLike(theirs)), admin.createTable('plain', ['f'])]);
  expect(restrictionsLost(theirs, await admin.describeTable('like'))).toEqual([]);
  expect(restrictionsLost(theirs, await admin.describeTable('plain')).join()).toMatch(/SPLIT_ENABLED.*READONLY/);
  const attributes = { coprocessor$1: '|com.example.Guard|1|' };
  expect(() => restrictionsLike({ attributes, families: [] })).toThrow(/coprocessor\$1.*create the table here/);
});
