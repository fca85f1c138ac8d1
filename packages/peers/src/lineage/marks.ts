import type { LogMark } from '@walship/wire-protocol';
import type { SourceHost } from '../host.js';

export function ownMark({ name, log }: SourceHost): LogMark {
  return { server: name, file: log.end.file, offset: log.end.offset };
}

export function markId({ server, file, offset }: LogMark): string {
  return `${server} ${file}:${offset}`;
}
