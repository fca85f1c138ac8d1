import { posix } from 'node:path';
import { toBuffer } from '@walship/cells';
import {
  decodeNode,
  encodeNode,
  isCoordError,
  type Operation,
  type Session,
  type Stat,
  type Watcher,
} from '@walship/coord';
import type { Znodes } from './manifest.js';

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

/** The znodes at and below the roots, less the ephemeral ones. */
export async function readZnodes(session: Session, roots: readonly string[]): Promise<Znodes> {
  const trees = await Promise.all(roots.map((root) => session.readTree(root)));
  const lasting = trees.flatMap((tree) => [...tree]).filter(([, { stat }]) => !stat.ephemeralOwner);
  return new Map(lasting.map(([path, { data }]) => [path, data.toString()]));
}

export function nodeIn<T>(znodes: Znodes, path: string): T | undefined {
  const text = znodes.get(path);
  return text === undefined ? undefined : decodeNode<T>(Buffer.from(text), path);
}

export function putIn(znodes: Znodes, path: string, value: object): void {
  znodes.set(path, encodeNode(value).toString());
}

/** A function that gives a znode's children, by name. */
export function childrenIn(znodes: Znodes): <T>(parent: string) => Map<string, T> {
  const names = new Map<string, string[]>();
  for (const path of znodes.keys()) {
    const parent = posix.dirname(path);
    if (!names.has(parent)) names.set(parent, []);
    names.get(parent)?.push(posix.basename(path));
  }
  return <T>(parent: string) =>
    new Map(names.get(parent)?.map((name) => [name, nodeIn(znodes, `${parent}/${name}`) as T]));
}

export function createNode(path: string, value: object): Operation {
  return { type: 'create', path, data: encodeNode(value) };
}

export function setNode(path: string, value: object, version?: number): Operation {
  return { type: 'set', path, data: encodeNode(value), version };
}

/**
 * Applies the operations atomically, and sees them through a lost connection. The last one must show afterwards
 * whether they took effect: by its data, or by its znode's absence. Resolves to undefined if the answer was lost.
 */
export async function commit(session: Session, ...operations: Operation[]): Promise<(Stat | undefined)[] | undefined> {
  for (let mayHaveApplied = false; ; mayHaveApplied = true) {
    try {
      return await session.multi(operations);
    } catch (error) {
      if (isCoordError(error, 'CONNECTION_LOST')) continue;
      if (mayHaveApplied && (await tookEffect(session, operations[operations.length - 1]))) return undefined;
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
