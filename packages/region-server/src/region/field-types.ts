/** A request's fields come off the wire as anything. Those that the store and the writer take on trust are tried here. */
import { type Column, type Condition, type ReadOptions, type ScanQuery, WalshipError } from '@walship/wire-protocol';

const OPERATORS = ['<', '<=', '=', '!=', '>=', '>'];

export function checkOptionTypes(options: ReadOptions | undefined): void {
  if (options === undefined) return;
  if (typeof options !== 'object' || options === null) refuse('options', 'a map');
  const { columns, versions, timeRange, filter } = options;
  if (columns !== undefined && !isListOf(columns, isColumn)) refuse('columns', 'a list of families and qualifiers');
  if (versions !== undefined && !isAmount(versions)) refuse('versions', 'a number, 0 or more');
  if (timeRange !== undefined && !(isListOf(timeRange, isAmount) && timeRange.length === 2)) {
    refuse('timeRange', 'two timestamps');
  }
  if (filter !== undefined && !Buffer.isBuffer(filter)) refuse('filter', 'bytes');
}

export function checkQueryTypes({ start, stop, rowsMax = 0, bytesMax = 0, filterState }: ScanQuery): void {
  if (!Buffer.isBuffer(start) || !Buffer.isBuffer(stop)) refuse('start and stop', 'bytes');
  if (!isAmount(rowsMax) || !isAmount(bytesMax)) refuse('rowsMax and bytesMax', 'numbers, 0 or more');
  if (filterState !== undefined && !isListOf(filterState, (count) => typeof count === 'number')) {
    refuse('filterState', 'a list of numbers');
  }
}

export function checkConditionTypes(conditions: readonly Condition[] | undefined): void {
  if (conditions !== undefined && !isListOf(conditions, isCondition)) {
    refuse('conditions', 'a list of columns, each with an operator and a value');
  }
}

function isListOf<T>(list: readonly T[], test: (item: T) => boolean): boolean {
  return Array.isArray(list) && list.every(test);
}

function isAmount(value: number): boolean {
  return typeof value === 'number' && value >= 0;
}

function isColumn(column: Column): boolean {
  return typeof column?.family === 'string' && (column.qualifier === undefined || Buffer.isBuffer(column.qualifier));
}

function isCondition(condition: Condition): boolean {
  if (!isColumn(condition) || !condition.qualifier || !OPERATORS.includes(condition.operator)) return false;
  return condition.value === null || Buffer.isBuffer(condition.value);
}

function refuse(field: string, wanted: string): never {
  throw new WalshipError('BAD_REQUEST', `A request's ${field} must be ${wanted}.`);
}
