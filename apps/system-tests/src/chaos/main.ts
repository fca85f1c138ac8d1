import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { messageOf } from '@walship/client';
import { Tally, type Violation } from './journal.js';
import { type ChaosReport, runChaos } from './run.js';
import { runStateChaos } from './state/run.js';

const USAGE = `Usage: npm run chaos -- [--seed N] [--seeds N] [--seconds S] [--faults N] [--state-faults N] [--only TEXT]
  --seed N          the first seed; random by default
  --seeds N         how many runs, each on new clusters with the next seed; 1 by default
  --seconds S       how long the process faults of each run go on; 30 by default, unless a count of faults is given
  --faults N        how many process faults at least, over all runs
  --state-faults N  how many state faults, over all runs; 10 in each run by default, and 0 for none
  --only TEXT       only the state faults whose names match this regular expression`;
const VIOLATIONS_SHOWN = 3;
const STATE_FAULTS_PER_RUN = 10;

type Counts = Partial<Record<'seed' | 'seeds' | 'seconds' | 'faults' | 'state-faults', number>>;

function readOptions(): Counts & { readonly only?: RegExp } {
  const option = { type: 'string' } as const;
  try {
    const options = {
      seed: option,
      seeds: option,
      seconds: option,
      faults: option,
      'state-faults': option,
      only: option,
    };
    const { only, ...numbers } = parseArgs({ options }).values;
    const counts: Counts = Object.fromEntries(
      Object.entries(numbers).map(([name, text]) => {
        const least = name === 'seed' || name === 'state-faults' ? 0 : 1;
        if (/^\d{1,9}$/.test(text) && Number(text) >= least) return [name, Number(text)];
        throw new Error(`--${name} is a whole number of at least ${least}, not '${text}'.`);
      }),
    );
    return { ...counts, only: only === undefined ? undefined : new RegExp(only) };
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    process.exit(2);
  }
}

function printViolations(violations: readonly Violation[]): void {
  for (const name of new Set(violations.map(({ promise }) => promise))) {
    const broken = violations.filter(({ promise }) => promise === name);
    console.log(`  BROKEN: ${name}, ${broken.length} times`);
    for (const { message } of broken.slice(0, VIOLATIONS_SHOWN)) console.log(`    ${message}`);
  }
}

// An exit, unlike death by a signal, ends the servers, frozen ones too.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

const options = readOptions();
const { seed: first = randomInt(1e6), seeds = 1, faults = 0, only } = options;
const {
  seconds = faults || options['state-faults'] ? 0 : 30,
  'state-faults': stateFaults = seeds * STATE_FAULTS_PER_RUN,
} = options;
const phases = [
  {
    name: 'process faults',
    isOn: seconds + faults > 0,
    run: (seed: number): Promise<ChaosReport> => runChaos({ seed, seconds, faults: Math.ceil(faults / seeds) }),
  },
  {
    name: 'state faults',
    isOn: stateFaults > 0,
    run: (seed: number): Promise<ChaosReport> => runStateChaos({ seed, only, faults: Math.ceil(stateFaults / seeds) }),
  },
]
  .filter(({ isOn }) => isOn)
  .map((phase) => ({ ...phase, totals: { faults: new Tally(), seen: new Tally() } }));
const failed = new Set<number>();
for (let seed = first; seed < first + seeds; seed++) {
  console.log(`seed ${seed}`);
  for (const { name, run, totals } of phases) {
    const startMs = performance.now();
    const report = await run(seed);
    const tookSeconds = Math.round((performance.now() - startMs) / 1000);
    console.log(`  ${report.faults.total} ${name} and ${report.seen.get('writes') ?? 0} writes in ${tookSeconds} s`);
    for (const kind of ['faults', 'seen'] as const)
      for (const [each, count] of report[kind]) totals[kind].add(each, count);
    if (report.violations.length === 0) continue;
    failed.add(seed);
    printViolations(report.violations);
    console.log(`  The logs, the history and the data are in ${report.evidence}`);
  }
}
for (const { name, totals } of phases) {
  console.log(`${totals.faults.total} ${name}: ${totals.faults}`);
  console.log(`Seen: ${totals.seen}`);
}
console.log(failed.size > 0 ? `FAILED with seed ${[...failed].join(', ')}` : 'Every promise was kept.');
process.exit(failed.size > 0 ? 1 : 0);
