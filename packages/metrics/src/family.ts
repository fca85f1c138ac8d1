export type Labels = Readonly<Record<string, string>>;

/** A value that is not known gives no series. */
export type Sample = readonly [labels: Labels, value: number | null | undefined];

/** One metric, and how to read its series from some facts. A name that ends in `_total` is a counter's. */
export type Family<Facts> = readonly [
  name: string,
  help: string,
  read: (facts: Facts) => readonly Sample[] | Sample[1],
];

export function seconds(ms: number | null | undefined): number | undefined {
  return typeof ms === 'number' ? ms / 1000 : undefined;
}

export function sum<T>(items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((total, item) => total + figure(item), 0);
}
