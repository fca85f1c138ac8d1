import { DURATION_BOUNDS_MS, type Durations } from '@walship/wire-protocol';
import type { Metric, Registry } from 'prom-client';
import type { Labels } from './family.js';

const BOUNDS = [...DURATION_BOUNDS_MS.map((ms) => ms / 1000), '+Inf'];

/** The library's own histogram must be given each observation, which would load it at launch and slow every call. */
export function registerHistogram(
  registry: Registry,
  name: string,
  help: string,
  series: readonly (readonly [Labels, Durations])[],
): void {
  const values = series.flatMap(([labels, { counts, totalMs }]) => {
    let count = 0;
    const buckets = BOUNDS.map((le, bucket) => {
      count += counts[bucket];
      return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: count };
    });
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: totalMs / 1000 },
      { metricName: `${name}_count`, labels, value: count },
    ];
  });
  registry.registerMetric({ name, get: async () => ({ name, help, type: 'histogram', values }) } as unknown as Metric);
}
