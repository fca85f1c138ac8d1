import { expect, test } from 'vitest';
import { isSamePlace, type Place } from '../src/lineage/place.js';

const folder = { path: '/data', device: '1', inode: '2', bornAtNs: '3' };
const copy = { ...folder, inode: '9', bornAtNs: '9' };
const before: Place = { key: 'zk1,zk2,localhost:2181:/hbase', ownsPort: true, folder, registeredAtMs: 5 };

test.each<[string, boolean, Partial<Place>]>([
  ['an edited list of hosts', true, { key: 'ZK2,zk7:2181:/hbase', folder: copy }],
  ["another name for the machine's own host", true, { key: '127.0.0.1:2181:/hbase', folder: copy }],
  ['a new address for the same volume', true, { key: '10.0.0.9:2181:/hbase', folder: { ...folder, device: '7' } }],
  ['a free port for the same folder', true, { key: 'localhost:40000:/hbase', ownsPort: false }],
  ['a free port for a copy', false, { key: 'localhost:40000:/hbase', ownsPort: false, folder: copy }],
  ['another port', false, { key: 'zk1,zk2:2182:/hbase' }],
  ['another parent znode', false, { key: 'zk1,zk2:2181:/test' }],
  ['another ensemble', false, { key: 'zk8,zk9:2181:/hbase', registeredAtMs: 6 }],
  ['a new address for a copy', false, { key: 'zk9:2181:/hbase', folder: copy }],
  ['a new address for a snapshot', false, { key: 'zk9:2181:/hbase', folder: { ...folder, path: '/s', device: '7' } }],
])('%s is the same place: %s', (_name, isSame, change) => {
  expect(isSamePlace(before, { ...before, ...change })).toBe(isSame);
});
