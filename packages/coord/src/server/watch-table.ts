import type { Connection } from './connection.js';

/** For a connection that may only read. An absent znode can be watched, so the tree does not bound these. */
const READER_WATCHES_MAX = 32;
const READER_PATH_LENGTH_MAX = 1024;

/** Which connections watch which paths, for one kind of watch. */
export class WatchTable {
  readonly #byPath = new Map<string, Set<Connection>>();
  readonly #byConnection = new Map<Connection, Set<string>>();

  get size(): number {
    return [...this.#byConnection.values()].reduce((sum, paths) => sum + paths.size, 0);
  }

  add(path: string, connection: Connection): void {
    const paths = this.#byConnection.get(connection) ?? new Set<string>();
    const isOver = path.length > READER_PATH_LENGTH_MAX || (paths.size >= READER_WATCHES_MAX && !paths.has(path));
    if (isOver && !connection.permit.mayWrite) {
      connection.destroy();
      return;
    }
    this.#byPath.set(path, (this.#byPath.get(path) ?? new Set<Connection>()).add(connection));
    this.#byConnection.set(connection, paths.add(path));
  }

  /** Removes the watches on `path`, and returns who had them. */
  take(path: string): Iterable<Connection> {
    const connections = this.#byPath.get(path) ?? [];
    this.#byPath.delete(path);
    for (const connection of connections) this.#byConnection.get(connection)?.delete(path);
    return connections;
  }

  forget(connection: Connection): void {
    for (const path of this.#byConnection.get(connection) ?? []) {
      const connections = this.#byPath.get(path);
      if (connections?.delete(connection) && connections.size === 0) this.#byPath.delete(path);
    }
    this.#byConnection.delete(connection);
  }
}
