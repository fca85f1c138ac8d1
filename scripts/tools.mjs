import { spawn } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** What was asked of the npm that runs `prepare` is not asked of the installs that this starts. */
const OUTER_SETTING = /^npm_config_(global|location|prefix|dry_run|json|force|pack_destination|user_agent)$/i;

const toolEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER_SETTING.test(name))),
  PATH: [join(root, 'tools/pnpm/node_modules/.bin'), join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter),
  TURBO_TELEMETRY_DISABLED: '1',
  TURBO_NO_UPDATE_NOTIFIER: '1',
  npm_config_update_notifier: 'false',
  // `npm --silent` would otherwise silence the message of a failed install too.
  npm_config_loglevel: undefined,
};

/** Runs one of the workspace's tools, and resolves to its exit code. If `quiet`, it is heard only when it fails. */
export function run(command, args, { cwd = root, quiet = false, env: more } = {}) {
  const env = { ...toolEnv, ...more };
  const child = spawn(command, args, { cwd, env, stdio: quiet ? ['ignore', 'pipe', 'pipe'] : 'inherit' });
  const output = [];
  child.stdout?.on('data', (chunk) => output.push(chunk));
  child.stderr?.on('data', (chunk) => output.push(chunk));
  child.on('error', (error) => output.push(Buffer.from(`Cannot run ${command}: ${error.message}\n`)));

  let wasInterrupted = false;
  const forward = (signal) => {
    wasInterrupted = true;
    child.kill(signal);
  };
  process.on('SIGINT', forward).on('SIGTERM', forward);
  return new Promise((resolve) =>
    child.on('close', (code) => {
      process.off('SIGINT', forward).off('SIGTERM', forward);
      if (wasInterrupted) process.exit(code || 130);
      if (code !== 0) process.stderr.write(Buffer.concat(output));
      resolve(code ?? 1);
    }),
  );
}

/** As `run`, for a step that the rest depends on. */
export async function runOrExit(command, args, options) {
  const code = await run(command, args, options);
  if (code !== 0) process.exit(code);
}
