import { isLoopback } from '@walship/coord';
import type { Gate } from '@walship/wire-protocol';
import { SetupError } from '../errors.js';

export function checkListenHost(host: string, gate: Gate | undefined): void {
  if (gate || isLoopback(host)) return;
  const next = `Use a loopback address, or run 'walship security init --host ${host}' on this data folder first.`;
  throw new SetupError('BAD_SETTING', `Will not listen on ${host} without TLS and credentials. ${next}`);
}
