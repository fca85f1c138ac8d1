import type { Figures } from '@walship/load-generator';
import type { Contender } from './contender.js';

type Sample = Figures & { readonly peakMb?: number; readonly launchSeconds?: number };

interface Measure {
  readonly name: string;
  readonly of: (sample: Sample) => number | undefined;
  readonly better: 'higher' | 'lower';
}

const MEASURES: readonly Measure[] = [
  { name: 'Replicated rows/s, in batches', of: (sample) => sample.replicatedRowsPerSecond, better: 'higher' },
  { name: 'Backlog drain, rows/s', of: (sample) => sample.drainedRowsPerSecond, better: 'higher' },
  { name: 'Replicated single puts/s', of: (sample) => sample.replicatedPutsPerSecond, better: 'higher' },
  { name: 'Lag, median, ms', of: (sample) => sample.lagMs?.p50, better: 'lower' },
  { name: 'Lag, p99, ms', of: (sample) => sample.lagMs?.p99, better: 'lower' },
  { name: 'Random gets/s', of: (sample) => sample.getsPerSecond, better: 'higher' },
  { name: 'Scanned rows/s', of: (sample) => sample.scannedRowsPerSecond, better: 'higher' },
  { name: 'Peak memory of a server, MiB', of: (sample) => sample.peakMb, better: 'lower' },
  { name: 'Launch to serving, s', of: (sample) => sample.launchSeconds, better: 'lower' },
];

export interface Row {
  readonly measure: string;
  readonly walship?: number;
  readonly hbaseDefault?: number;
  /** In whichever setting did best on this measure. */
  readonly hbaseBest?: { readonly name: string; readonly value: number };
  readonly postgres?: number;
  /** How many times better walship is. */
  readonly timesHBase?: number;
  readonly timesPostgres?: number;
}

export class Results {
  readonly #samples = new Map<Contender, Sample[]>();

  add(contender: Contender, sample: Sample): void {
    console.error(`${contender.name}: ${JSON.stringify(sample)}`);
    this.#samples.set(contender, [...(this.#samples.get(contender) ?? []), sample]);
  }

  /** Medians, for each measure that was taken. */
  rows(): Row[] {
    return MEASURES.flatMap(({ name, of, better }) => {
      const ranked = [...this.#samples]
        .map(([contender, samples]) => ({ ...contender, value: median(samples.flatMap((each) => of(each) ?? [])) }))
        .filter(({ value }) => value !== undefined)
        .sort((a, b) => (better === 'lower' ? a.value - b.value : b.value - a.value));
      if (ranked.length === 0) return [];
      const [walship, hbaseBest, postgres] = ['walship', 'HBase', 'PostgreSQL'].map((wanted) =>
        ranked.find(({ product }) => product === wanted),
      );
      const times = (other?: { value: number }) =>
        walship && other && (walship.value / other.value) ** (better === 'lower' ? -1 : 1);
      return {
        measure: name,
        walship: walship?.value,
        hbaseDefault: ranked.find((each) => each.name === 'HBase, default')?.value,
        hbaseBest,
        postgres: postgres?.value,
        timesHBase: times(hbaseBest),
        timesPostgres: times(postgres),
      };
    });
  }
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1];
}

export function markdownTable(rows: readonly Row[]): string {
  const figure = (value?: number) => value?.toLocaleString('en-US', { maximumSignificantDigits: 3 }) ?? '';
  const times = (value?: number) => (value ? `${value.toPrecision(2)}x` : '');
  const lines = rows.map(({ measure, walship, hbaseDefault, hbaseBest, postgres, timesHBase, timesPostgres }) => [
    measure,
    figure(walship),
    figure(hbaseDefault),
    hbaseBest ? `${figure(hbaseBest.value)} (${hbaseBest.name.replace('HBase, ', '')})` : '',
    figure(postgres),
    times(timesHBase),
    times(timesPostgres),
  ]);
  const head = [
    'Measure',
    'walship',
    'HBase, default',
    'HBase, best',
    'PostgreSQL',
    'Against HBase',
    'Against PostgreSQL',
  ];
  const rule = head.map((_, column) => (column === 0 ? '---' : '--:'));
  return [head, rule, ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
