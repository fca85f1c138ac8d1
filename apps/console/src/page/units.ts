/** A number and its unit, which the page sets in different type. */
export type Amount = readonly [value: string, unit: string];

export interface Unit {
  /** Each larger unit's size, ascending. A chart's scale is a round number of one of them. */
  readonly steps: readonly (readonly [size: number, name: string])[];
}

const powersOf = (base: number, names: string[]): Unit => ({
  steps: names.map((name, power) => [base ** power, name]),
});

export const BYTES = powersOf(1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
export const BYTE_RATE = { steps: BYTES.steps.map(([size, name]) => [size, `${name}/s`] as const) };
export const ROW_RATE = powersOf(1, ['rows/s']);
export const DURATION: Unit = {
  steps: [
    [1, 'ms'],
    [1000, 's'],
    [60_000, 'min'],
    [3_600_000, 'h'],
    [86_400_000, 'd'],
  ],
};

function stepOf(value: number, { steps }: Unit): Unit['steps'][number] {
  return steps.findLast(([size]) => size <= value) ?? steps[0];
}

/** What is above zero never reads as zero. */
export function amount(value: number, unit: Unit): Amount {
  const [size, name] = stepOf(value, unit);
  const scaled = value > 0 ? Math.max(0.1, value / size) : 0;
  return [scaled.toLocaleString('en-US', { maximumFractionDigits: scaled < 100 ? 1 : 0 }), name];
}

export function written(value: number, unit: Unit): string {
  return amount(value, unit).join(' ');
}

/** A round number that is at least `value`, and whose half is round too. */
export function roundedUp(value: number, unit: Unit): number {
  const [size] = stepOf(value, unit);
  const decade = size * 10 ** Math.floor(Math.log10(Math.max(1, value / size)));
  return decade * ([2, 4, 6, 8].find((factor) => factor * decade >= value) ?? 10);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function ago(thenMs: number, nowMs: number): string {
  return nowMs - thenMs < 1000 ? 'just now' : `${written(nowMs - thenMs, DURATION)} ago`;
}

export function clockTime(ms: number): string {
  return new Date(ms).toLocaleTimeString('en-GB');
}
