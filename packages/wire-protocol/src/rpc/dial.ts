import { connect, type Socket } from 'node:net';

/** Node abandons each address of a host but the last after 250 ms, which a distant peer or a busy process exceeds. */
const ADDRESS_TIMEOUT_MS = 1500;
const KEEP_ALIVE_MS = 10_000;

export function dial(host: string, port: number): Socket {
  return connect({
    host,
    port,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
    autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT_MS,
  });
}
