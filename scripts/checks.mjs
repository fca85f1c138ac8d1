import { read } from './install.mjs';
import { bundleManifestIsCurrent } from './packages.mjs';
import { run } from './tools.mjs';

const tool =
  (command, ...args) =>
  async () =>
    (await run(command, args, { quiet: true })) === 0;

/** A download address would tie a lockfile to the registry mirror of whoever wrote it. */
function lockfilesArePortable() {
  const faulty = ['pnpm-lock.yaml', 'tools/pnpm/package-lock.json'].filter((path) =>
    /\btarball:|"resolved":/.test(read(path)),
  );
  for (const path of faulty) console.error(`${path} holds a download address. Remove it.`);
  return faulty.length === 0;
}

const CHECKS = {
  'lint and format': tool('biome', 'check', '--error-on-warnings'),
  types: tool('tsc', '-p', '.'),
  "the console's types": tool('tsc', '-p', 'apps/console/src/page'),
  'unused code': tool('knip', '--no-progress'),
  'import table': tool('depcruise', 'packages', 'apps'),
  lockfiles: lockfilesArePortable,
  'bundle manifest': bundleManifestIsCurrent,
};

/** Runs every static check, and resolves to how many failed. */
export async function runChecks() {
  const verdicts = await Promise.all(
    Object.entries(CHECKS).map(async ([name, check]) => {
      const passed = await check();
      console.log(`${passed ? 'ok    ' : 'FAILED'} ${name}`);
      return passed;
    }),
  );
  return verdicts.filter((passed) => !passed).length;
}
