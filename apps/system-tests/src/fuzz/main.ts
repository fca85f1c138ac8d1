import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { TARGETS } from './catalogue.js';
import { describeFault, Fuzzer } from './fuzzer.js';

const NAMES = Object.keys(TARGETS);
const USAGE = `Usage: npm run fuzz -- [--target NAME]... [--seed N] [--cases N] [--first N]
  --target NAME  all by default: ${NAMES.join(', ')}
  --seed N       random by default
  --cases N      for each target; 10000 by default
  --first N      the number of the first case; 0 by default`;

function readOptions(): { targets: string[]; seed: number; cases: number; first: number } {
  const option = { type: 'string' } as const;
  try {
    const { values } = parseArgs({
      options: { target: { ...option, multiple: true }, seed: option, cases: option, first: option },
    });
    const number = (name: 'seed' | 'cases' | 'first', byDefault: number): number => {
      const text = values[name] ?? String(byDefault);
      if (/^\d{1,9}$/.test(text)) return Number(text);
      throw new Error(`--${name} is a whole number, not '${text}'.`);
    };
    const targets = values.target ?? NAMES;
    for (const name of targets) if (!NAMES.includes(name)) throw new Error(`There is no target '${name}'.`);
    return { targets, seed: number('seed', randomInt(1e6)), cases: number('cases', 10_000), first: number('first', 0) };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

const { targets, ...range } = readOptions();
console.log(`seed ${range.seed}`);
using fuzzer = new Fuzzer();
// A runner that is busy with a case would not notice this process going.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    fuzzer[Symbol.dispose]();
    process.exit(130);
  });
}
for (const target of targets) {
  const stint = { target, ...range };
  const startMs = performance.now();
  const { accepted, faults } = await fuzzer.run(stint);
  const seconds = ((performance.now() - startMs) / 1000).toFixed(1);
  const verdict = faults.length > 0 ? 'FAILED' : `${range.cases} cases, ${accepted} accepted, no fault`;
  console.log(`${target}: ${verdict} (${seconds} s)`);
  // One of each kind, going by where it was thrown.
  const kinds = new Map(faults.map((fault) => [/\n +at .*/.exec(fault.problem)?.[0] ?? '', fault]));
  for (const fault of kinds.values()) console.log(describeFault(stint, fault).replace(/^/gm, '    '));
  if (faults.length > 0) process.exitCode = 1;
}
