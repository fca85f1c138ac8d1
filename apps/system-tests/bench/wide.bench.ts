// Every interface on inputs that nothing was tuned to, with default settings. Linux only.
// --case and --via take lists with commas, --scale multiplies the sizes, and --cpu adds what each step cost.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { manyPeers, manyTables } from './wide/crowds.js';
import { hotRow, queue, wideRow } from './wide/patterns.js';
import { Rig } from './wide/rig.js';
import { SHAPES } from './wide/shapes.js';
import { Targets } from './wide/sinks.js';
import { INTERFACES, tour } from './wide/tour.js';

const { values } = parseArgs({
  options: {
    case: { type: 'string' },
    via: { type: 'string' },
    scale: { type: 'string', default: '1' },
    cpu: { type: 'boolean', default: false },
  },
});
const scale = Number(values.scale);
assert(scale >= 0.1, '--scale takes a number from 0.1 up.');

function chosen(flag: 'case' | 'via', all: readonly string[]): readonly string[] {
  const names = values[flag]?.split(',') ?? all;
  for (const name of names) assert(all.includes(name), `--${flag} takes ${all.join(', ')}, and not '${name}'.`);
  return names;
}

await using targets = new Targets();
const interfaces = chosen('via', INTERFACES);
const cases: Record<string, (rig: Rig) => Promise<void>> = {
  ...Object.fromEntries(
    Object.entries(SHAPES).map(([name, shape]) => [name, (rig: Rig) => tour(rig, shape, interfaces, targets)]),
  ),
  'hot-row': hotRow,
  'wide-row': wideRow,
  queue,
  tables: manyTables,
  peers: manyPeers,
};

for (const name of chosen('case', Object.keys(cases))) {
  await using rig = new Rig(name, scale, values.cpu);
  try {
    await cases[name](rig);
    await rig.reportMemory();
  } catch (error) {
    console.error(`${name} failed:`, error, `\n${rig.bed.logs()}`);
    process.exitCode = 1;
  }
}
