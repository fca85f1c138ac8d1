import { CoordError, type CoordErrorCode } from '../errors.js';
import { type Acl, readAcl, writeAcl } from '../protocol/acl.js';
import type { Reader, Writer } from '../protocol/jute.js';
import {
  ANY_VERSION,
  CreateFlag,
  Opcode,
  readMulti,
  readStat,
  type Stat,
  Status,
  writeMultiEnd,
  writeMultiItem,
} from '../protocol/messages.js';
import { pathFault } from '../protocol/paths.js';
import type { Request } from './channel.js';

/** Text is stored as UTF-8. */
export type NodeData = Uint8Array | string;

export interface CreateOptions {
  /** Deleted when the session ends. */
  readonly ephemeral?: boolean;
  /** The server appends a rising ten-digit number to the name. */
  readonly sequential?: boolean;
}

/** A `version` of -1, the default, matches any. */
export type Operation =
  | { type: 'create'; path: string; data?: NodeData; ephemeral?: boolean }
  | { type: 'set'; path: string; data: NodeData; version?: number }
  | { type: 'delete'; path: string; version?: number }
  | { type: 'check'; path: string; version: number };

/** The access list for a new znode, by the path that the server knows. */
export type AclFor = (fullPath: string) => Acl;

const REFUSALS: Record<number, [CoordErrorCode, string]> = {
  [Status.noNode]: ['NO_NODE', 'it does not exist'],
  [Status.nodeExists]: ['NODE_EXISTS', 'it exists already'],
  [Status.badVersion]: ['BAD_VERSION', 'it has changed since it was read'],
  [Status.notEmpty]: ['NOT_EMPTY', 'it has children'],
  [Status.ephemeralParent]: ['EPHEMERAL_PARENT', 'its parent is ephemeral'],
  [Status.noAuth]: ['NO_AUTH', 'an access list forbids it'],
};

export function refusal(status: number, verb: string, path: string, operationIndex?: number): CoordError {
  const [code, cause] = REFUSALS[status] ?? ['REFUSED', `ZooKeeper answered with error ${status}`];
  const reason = code === 'NO_NODE' && verb === 'create' ? 'its parent does not exist' : cause;
  return new CoordError(code, `Cannot ${verb} the znode ${path}: ${reason}.`, { path, operationIndex });
}

/** The path that the server knows for `path` below `root`, which is '' for the top of the tree. */
export function serverPath(root: string, path: string, isSequential = false): string {
  const fault = pathFault(isSequential ? `${path}0` : path);
  if (fault) throw new CoordError('BAD_ARGUMENT', `The znode path ${JSON.stringify(path)} ${fault}.`, { path });
  return path === '/' && root && !isSequential ? root : root + path;
}

function writeOperation(writer: Writer, root: string, aclFor: AclFor, operation: Operation & CreateOptions): void {
  const fullPath = serverPath(root, operation.path, operation.sequential);
  writer.string(fullPath);
  if (operation.type === 'create' || operation.type === 'set') {
    const data = operation.data ?? '';
    if (typeof data === 'string') writer.string(data);
    else writer.bytes(data);
  }
  if (operation.type === 'create') {
    const flags = (operation.ephemeral ? CreateFlag.ephemeral : 0) | (operation.sequential ? CreateFlag.sequential : 0);
    writeAcl(writer, aclFor(fullPath)).int(flags);
    return;
  }
  const { version = ANY_VERSION, path } = operation;
  if (version !== (version | 0)) {
    throw new CoordError('BAD_ARGUMENT', `The version ${version} given for ${path} is not a 32-bit integer.`, { path });
  }
  writer.int(version);
}

export function writeRequest<T>(
  root: string,
  aclFor: AclFor,
  operation: Operation & CreateOptions,
  readResult: (reader: Reader) => T,
): Request<T> {
  return {
    opcode: Opcode[operation.type],
    path: operation.path,
    isRepeatable: false,
    write: (writer) => writeOperation(writer, root, aclFor, operation),
    read(status, reader) {
      if (status !== Status.ok) throw refusal(status, operation.type, operation.path);
      return readResult(reader);
    },
  };
}

export function multiRequest(
  root: string,
  aclFor: AclFor,
  operations: readonly Operation[],
): Request<(Stat | undefined)[]> {
  const { path } = operations[0];
  return {
    opcode: Opcode.multi,
    path,
    isRepeatable: false,
    write(writer) {
      for (const operation of operations) {
        writeOperation(writeMultiItem(writer, Opcode[operation.type], -1), root, aclFor, operation);
      }
      writeMultiEnd(writer);
    },
    read(status, reader) {
      if (status !== Status.ok && reader.remaining === 0) throw refusal(status, 'change', path);
      return readMulti(reader, (opcode, index) => {
        if (opcode === Opcode.set) return readStat(reader);
        if (opcode === Opcode.create) reader.string();
        // In a refused multi every item is an error, and those before the culprit carry the status "ok".
        const itemStatus = opcode === Opcode.error ? reader.int() : Status.ok;
        if (itemStatus === Status.ok) return undefined;
        throw refusal(itemStatus, operations[index].type, operations[index].path, index);
      });
    },
  };
}

/** Resolves to undefined for a znode that is gone. */
export function getAclRequest(fullPath: string): Request<Acl | undefined> {
  return aclRequest(Opcode.getAcl, fullPath, () => {}, readAcl);
}

export function setAclRequest(fullPath: string, acl: Acl): Request<unknown> {
  return aclRequest(Opcode.setAcl, fullPath, (writer) => writeAcl(writer, acl).int(ANY_VERSION), readStat);
}

function aclRequest<T>(
  opcode: number,
  path: string,
  writeRest: (writer: Writer) => void,
  readResult: (reader: Reader) => T,
): Request<T | undefined> {
  return {
    opcode,
    path,
    isRepeatable: true,
    write: (writer) => writeRest(writer.string(path)),
    read(status, reader) {
      if (status !== Status.ok && status !== Status.noNode) throw refusal(status, 'protect', path);
      return status === Status.ok ? readResult(reader) : undefined;
    },
  };
}
