import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './tools.mjs';

const SUFFIX = '.bench.ts';
const [latest, saved] = ['latest.jsonl', 'saved.jsonl'].map((name) => join(root, '.bench', name));

/** Runs a TypeScript file against the built packages, which are what users run. */
export function runBuilt(file, args, options) {
  return run('tsx', ['--tsconfig', join(root, 'tsconfig.base.json'), file, ...args], options);
}

function benchmarks() {
  return ['packages', 'apps'].flatMap((group) =>
    readdirSync(join(root, group)).flatMap((owner) => {
      const cwd = join(root, group, owner);
      const files = existsSync(join(cwd, 'bench')) ? readdirSync(join(cwd, 'bench')) : [];
      return files
        .filter((file) => file.endsWith(SUFFIX))
        .map((file) => ({ owner, name: file.slice(0, -SUFFIX.length), cwd }));
    }),
  );
}

/**
 * Runs benchmarks one at a time, so that none disturbs another: those that the leading arguments name, by package or
 * by file, or else all. `--save` keeps the figures for later runs to compare with. Other flags go to the benchmarks.
 */
export async function runBenchmarks(args) {
  const rest = args.filter((arg) => arg !== '--save');
  const firstFlag = rest.findIndex((arg) => arg.startsWith('-'));
  const names = rest.splice(0, firstFlag < 0 ? rest.length : firstFlag);
  const all = benchmarks();
  const unknown = names.find((wanted) => !all.some(({ owner, name }) => [owner, name].includes(wanted)));
  if (unknown !== undefined) {
    console.error(`There is no benchmark '${unknown}'. There are: ${all.map(({ name }) => name).join(', ')}.`);
    return 2;
  }

  mkdirSync(join(root, '.bench'), { recursive: true });
  writeFileSync(latest, '');
  let status = 0;
  for (const { owner, name, cwd } of all) {
    if (names.length > 0 && !names.includes(owner) && !names.includes(name)) continue;
    console.log(`\n# ${name}`);
    const env = { WALSHIP_BENCH_RECORD: latest, WALSHIP_BENCH_SAVED: saved };
    status = (await runBuilt(`bench/${name}${SUFFIX}`, rest, { cwd, env })) || status;
  }
  if (args.includes('--save')) appendFileSync(saved, readFileSync(latest));
  return status;
}
