import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { certificateOf } from '@walship/security';
import { forbidden, type Gate, includesRole, type Role } from '@walship/wire-protocol';

export interface Refusal {
  readonly status: 400 | 401 | 403 | 421;
  readonly message: string;
}

/** Why a request that needs `role` may not be served, if it may not. */
export function judgeRequest(headers: IncomingHttpHeaders, role: Role | null, gate?: Gate): Refusal | undefined {
  const own = URL.parse(`${gate ? 'https' : 'http'}://${headers.host ?? ''}`);
  if (!own || !isOwnName(own.hostname, gate)) {
    const names = gate ? 'a name in its certificate' : 'localhost';
    return { status: 421, message: `The Host header does not name this server. Use its address, or ${names}.` };
  }
  if (headers.origin !== undefined && headers.origin !== own.origin) {
    return { status: 403, message: "Requests from another site's pages are refused." };
  }
  if (!gate || role === null) return undefined;
  const caller = gate.admit(tokensOf(headers.authorization));
  if ('refusal' in caller) return { status: 401, message: caller.refusal };
  return includesRole(caller.role, role) ? undefined : { status: 403, message: forbidden(caller, role, 'this') };
}

/** A token is `name:secret`, which is also what Basic makes of a user and a password. */
export function tokensOf(authorization = ''): string[] {
  const [, scheme, value] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (!value) return [];
  return [scheme.toLowerCase() === 'basic' ? Buffer.from(value, 'base64').toString() : value];
}

/** A hostile site can point a name of its own at this server, and so pass as the same origin. An address it cannot. */
function isOwnName(hostname: string, gate: Gate | undefined): boolean {
  if (hostname === 'localhost' || isIP(hostname.replace(/^\[(.*)\]$/, '$1'))) return true;
  return gate !== undefined && certificateOf(gate).checkHost(hostname) !== undefined;
}
