import { createHash } from 'node:crypto';
import type { Reader, Writer } from './jute.js';

export const Permission = { read: 1, write: 2, create: 4, delete: 8, admin: 16, all: 31 } as const;

interface AclEntry {
  readonly permissions: number;
  readonly scheme: string;
  readonly id: string;
}

/** A znode's access list. Children do not inherit it. */
export type Acl = readonly AclEntry[];

const ANYONE = { scheme: 'world', id: 'anyone' };
export const OPEN_ACL: Acl = [{ ...ANYONE, permissions: Permission.all }];

/** How an access list names whoever knows the token `name:secret`. ZooKeeper fixes the hash. */
export function digestOf(token: string): string {
  return `${token.split(':')[0]}:${createHash('sha1').update(token).digest('base64')}`;
}

export function privateAcl(tokens: readonly string[], isReadByAnyone: boolean): Acl {
  const owners = tokens.map((token) => ({ permissions: Permission.all, scheme: 'digest', id: digestOf(token) }));
  return isReadByAnyone ? [...owners, { ...ANYONE, permissions: Permission.read }] : owners;
}

export function isEnforceable(acl: Acl): boolean {
  return acl.length > 0 && acl.every(({ scheme, id }) => scheme === 'digest' || `${scheme}:${id}` === 'world:anyone');
}

export function permits(acl: Acl, permission: number, digests: readonly string[]): boolean {
  return acl.some(
    ({ permissions, scheme, id }) => permissions & permission && (scheme === 'world' || digests.includes(id)),
  );
}

export function writeAcl(writer: Writer, acl: Acl): Writer {
  writer.int(acl.length);
  for (const { permissions, scheme, id } of acl) writer.int(permissions).string(scheme).string(id);
  return writer;
}

export function readAcl(reader: Reader): Acl {
  const acl = reader.list(() => ({ permissions: reader.int(), scheme: reader.string(), id: reader.string() }));
  // One copy serves the many znodes that are open to all.
  return acl.length === 1 && acl[0].id === 'anyone' && isSameAcl(acl, OPEN_ACL) ? OPEN_ACL : acl;
}

export function isSameAcl(one: Acl, other: Acl): boolean {
  const text = (acl: Acl): string =>
    acl
      .map(({ permissions, scheme, id }) => `${permissions} ${scheme}:${id}`)
      .sort()
      .join();
  return text(one) === text(other);
}
