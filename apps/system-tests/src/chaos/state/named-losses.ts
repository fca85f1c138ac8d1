/** Reads what a command says that it has given up. */
import type { Excuse } from './acknowledged.js';

type NamedLoss = Pick<Excuse, 'sinceMs' | 'covers'>;

/** A row of the table that `walship recover` prints: the table, two keys, two times and the cause. */
const RECOVERED_RANGE = /^(\w+) +(\S+) +(\S+) +(unknown|\S+Z) +(?:unknown|\S+Z) +\S+ is /;
const RECOVERED_STATE = /^Whatever was written after (.+) may be gone, in any table/;
const SCRUBBED_RANGE =
  /^Gave up .*(?:all rows of table (\w+)|the rows of table (\w+) from (?:its start|'(.*?)') (?:to its end|(through|up to) '(.*?)'))/;

export function namedLosses(output: string): NamedLoss[] {
  return output
    .split('\n')
    .flatMap((line) => recoveredRange(line) ?? recoveredState(line) ?? scrubbedRange(line) ?? []);
}

function recoveredRange(line: string): NamedLoss | undefined {
  const [, name, start, stop, from] = RECOVERED_RANGE.exec(line) ?? [];
  if (!name) return undefined;
  const isInRange = (row: string): boolean => (start === '(first)' || row >= start) && (stop === '(end)' || row < stop);
  return { sinceMs: Date.parse(from) || 0, covers: (table, row) => table === name && isInRange(row) };
}

function recoveredState(line: string): NamedLoss | undefined {
  const [, since] = RECOVERED_STATE.exec(line) ?? [];
  return since ? { sinceMs: Date.parse(since) || 0, covers: () => true } : undefined;
}

function scrubbedRange(line: string): NamedLoss | undefined {
  const match = SCRUBBED_RANGE.exec(line);
  if (!match) return undefined;
  const [, whole, part, start = '', bound, stop] = match;
  const isBelowStop = (row: string): boolean => !bound || row < stop || (bound === 'through' && row === stop);
  return { sinceMs: 0, covers: (table, row) => table === (whole ?? part) && row >= start && isBelowStop(row) };
}
