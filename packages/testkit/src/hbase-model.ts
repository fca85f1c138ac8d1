import { Model, type ModelFamily, type ModelRow } from './model.js';

/**
 * What HBase reads as after these writes, given in the order of its log, and before any major compaction. A marker hides
 * every put in its range, earlier or later, and hidden puts do not count towards `versions`.
 */
export function hbaseModel(families: readonly ModelFamily[], writes: readonly ModelRow[]): Model {
  const everyVersion = new Model(families.map(({ name }) => ({ name, versions: Infinity })));
  writes.forEach(({ row, cells }, index) => {
    everyVersion.add({ row, stamp: `${index}`.padStart(10, '0'), cells: cells.filter(({ type }) => type === 'put') });
    everyVersion.add({ row, stamp: 'last', cells: cells.filter(({ type }) => type !== 'put') });
  });
  const model = new Model(families);
  for (const { row, cells } of everyVersion.scan({ versions: Infinity })) model.add({ row, stamp: '', cells });
  return model;
}
