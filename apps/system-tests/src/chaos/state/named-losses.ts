/** Reads what a command says that it has given up. */
import type { Excuse } from './acknowledged.js';

type NamedLoss = Pick<Excuse, 'sinceMs' | 'covers'>;

/** A row of the table that `walship recover` prints: the table, two keys, two times and the cause. */
const RECOVERED_RANGE = /^(\w+) +(\S+) +(\S+) +(unknown|\S+Z) +(?:unknown|\S+Z) +\S+ is /;
const RECOVERED_STATE = /^Whatever was written after (.+) may be gone, in any table/;
const SCRUBBED_RANGE =
  /(?:all rows of table (\w+)|the rows of table (\w+) from (?:its start|'(.*?)') (?:to its end|(through|up to) '(.*?)'))/;

/** A replica that is refilled from its source warns that it may have lost what its own clients wrote in those ranges. */
const OWN_WRITES = /^If clients wrote to those rows on this cluster itself/m;

export function namedLosses(output: string): NamedLoss[] {
  const losing = OWN_WRITES.test(output) ? /^Gave up |^Refilled .* that feeds this one/ : /^Gave up /;
  return output
    .split('\n')
    .flatMap(
      (line) =>
        recoveredRange(line) ?? recoveredState(line) ?? (losing.test(line) ? scrubbedRange(line) : undefined) ?? [],
    );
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
