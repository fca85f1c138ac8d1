import { decodeNode, encodeNode, isCoordError, type Operation, type Session, type Watcher } from '@walship/coord';
import { toBuffer } from '@walship/wire-protocol';

export interface Versioned<T> {
  readonly value: T;
  readonly version: number;
}

export async function readNode<T>(
  session: Session,
  path: string,
  watcher?: Watcher,
): Promise<Versioned<T> | undefined> {
  const node = await session.get(path, watcher);
  return node && { value: decodeNode<T>(node.data, path), version: node.stat.version };
}

export function createNode(path: string, value: object): Operation {
  return { type: 'create', path, data: encodeNode(value) };
}

export function setNode(path: string, value: object, version?: number): Operation {
  return { type: 'set', path, data: encodeNode(value), version };
}

/**
 * Applies the operations atomically, and sees them through a lost connection. The last one must show afterwards
 * whether they took effect: by its data, or by its znode's absence.
 */
export async function commit(session: Session, ...operations: Operation[]): Promise<void> {
  for (let mayHaveApplied = false; ; mayHaveApplied = true) {
    try {
      await session.multi(operations);
      return;
    } catch (error) {
      if (isCoordError(error, 'CONNECTION_LOST')) continue;
      if (mayHaveApplied && (await tookEffect(session, operations[operations.length - 1]))) return;
      throw error;
    }
  }
}

async function tookEffect(session: Session, operation: Operation): Promise<boolean> {
  await session.sync();
  const node = await session.get(operation.path);
  if (operation.type === 'delete') return node === undefined;
  return 'data' in operation && operation.data !== undefined && node?.data.equals(toBuffer(operation.data)) === true;
}
