export type { ShellOptions } from './options.js';
export { runShell } from './run-shell.js';
