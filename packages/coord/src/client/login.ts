import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Address } from '../cluster-key.js';
import { Writer } from '../protocol/jute.js';
import { Opcode, Xid } from '../protocol/messages.js';

/** Node abandons each address of a host but the last after 250 ms, which a distant peer or a busy process exceeds. */
const ADDRESS_TIMEOUT_MS_MAX = 1500;

export interface Login {
  /** Each is `name:secret`, for ZooKeeper's `digest` scheme. The znodes that the session creates are theirs alone. */
  readonly tokens: readonly string[];
  /** Turns on TLS: the authorities, in PEM, that a server's certificate must come from. */
  readonly ca?: string;
}

export function dial({ host, port }: Address, login: Login | undefined, patienceMs: number): Socket {
  const autoSelectFamilyAttemptTimeout = Math.min(ADDRESS_TIMEOUT_MS_MAX, Math.ceil(patienceMs / 2));
  const target = { host, port, autoSelectFamilyAttemptTimeout };
  if (login?.ca === undefined) return connect({ ...target, noDelay: true });
  const servername = isIP(host) ? undefined : host;
  return connectTls({ ...target, servername, ca: login.ca, rejectUnauthorized: true }).setNoDelay();
}

export function authFrame(token: string): Buffer {
  return new Writer().int(Xid.auth).int(Opcode.auth).int(0).string('digest').string(token).frame();
}
