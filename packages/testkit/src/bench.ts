import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** `npm run bench` names the file that records this run, and the one that holds the saved run. */
const { WALSHIP_BENCH_RECORD: recordFile, WALSHIP_BENCH_SAVED: savedFile } = process.env;

interface Figure {
  readonly key: string;
  readonly value: number;
}

/** Prints one figure in the format that every benchmark shares, with its change from the saved run. */
export function report(name: string, value: number, unit: string): void {
  const key = `${basename(process.argv[1])}: ${name}, ${unit}`;
  const saved = savedFigures().findLast((figure) => figure.key === key)?.value;
  const change = saved ? `${(value / saved).toFixed(2)} of the saved ${format(saved)}` : '';
  console.log(`${name.padEnd(52)}${format(value).padStart(14)} ${unit.padEnd(12)} ${change}`.trimEnd());
  if (recordFile) appendFileSync(recordFile, `${JSON.stringify({ key, value } satisfies Figure)}\n`);
}

/** Times `work`, which handles `count` items, and reports items a second. */
export async function measure(name: string, unit: string, count: number, work: () => unknown): Promise<void> {
  const startMs = performance.now();
  await work();
  report(name, (count * 1000) / (performance.now() - startMs), `${unit}/s`);
}

function savedFigures(): Figure[] {
  const lines = savedFile && existsSync(savedFile) ? readFileSync(savedFile, 'utf8').split('\n') : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

function format(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 2 : 0 });
}
