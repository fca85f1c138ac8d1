import { isatty } from 'node:tty';
import { inert, type Logger, withoutRepeats } from '@walship/base';
import pino from 'pino';
import type { SettingValues } from './config/settings.js';

/** JSON lines on stderr, or plain ones for a terminal, written at once so that the line before an exit is not lost. */
export function stderrLogger(name: string, settings: SettingValues): Logger {
  const stderr = pino.destination({ fd: 2, sync: true });
  const present = isatty(2) ? forTerminal : inert;
  return withoutRepeats(
    pino(
      {
        level: settings['walship.log.level'],
        base: { name, pid: process.pid },
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      { write: (line) => void stderr.write(`${present(line.trimEnd())}\n`) },
    ),
  );
}

export function forTerminal(jsonLine: string): string {
  const { time, level, name, pid, msg, ...fields } = JSON.parse(jsonLine);
  const pairs = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return inert([time, `${level}`.toUpperCase().padEnd(5), `${name}[${pid}]`, msg, ...pairs].join(' '));
}
