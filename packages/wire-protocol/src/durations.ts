/** The upper bounds of the buckets, but for the last, which has none. */
export const DURATION_BOUNDS_MS: readonly number[] = [0.25, 1, 2.5, 10, 25, 100, 250, 1000, 2500, 10_000];

/** A histogram that is cheap enough to add to on every call. */
export class Durations {
  /** For each bucket, without those below it. */
  readonly counts = new Float64Array(DURATION_BOUNDS_MS.length + 1);
  totalMs = 0;

  add(ms: number): void {
    let bucket = 0;
    while (bucket < DURATION_BOUNDS_MS.length && ms > DURATION_BOUNDS_MS[bucket]) bucket++;
    this.counts[bucket]++;
    this.totalMs += ms;
  }
}
