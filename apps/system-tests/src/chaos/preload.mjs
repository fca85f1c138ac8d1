// Loaded into every process of a chaos run, before walship. It makes syncs slow, notes in a ledger which bytes are not
// synced yet (see power-loss.ts), hangs syncs from SIGWINCH until SIGURG, and resets every TCP connection on SIGUSR2.
import { subscribe } from 'node:diagnostics_channel';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';

/** A fault seldom lands between a write and its sync unless that takes a while. */
const SYNC_DELAY_MS_MAX = 20;

const ledger = fs.openSync(join(process.env.CHAOS_LEDGERS, `${process.pid}`), 'a');
const { fdatasyncSync, writeSync, writevSync } = fs;
const { open } = fs.promises;

/** Pending while the disk hangs. */
let diskIsBack;

/** A file that is open for writing. */
class WrittenFile {
  #path;
  #fd;
  /** The writes that no finished sync covers, oldest first. */
  #unsynced = [];

  constructor(path, fd) {
    this.#path = path;
    this.#fd = fd;
  }

  beforeWrite(position) {
    const { size } = fs.fstatSync(this.#fd);
    this.#unsynced.push({ offset: typeof position === 'number' ? position : size, size });
    if (this.#unsynced.length === 1) this.#note();
  }

  async sync(realSync) {
    const covered = new Set(this.#unsynced);
    await sleep(Math.random() * SYNC_DELAY_MS_MAX);
    await diskIsBack;
    await realSync();
    this.#unsynced = this.#unsynced.filter((write) => !covered.has(write));
    this.#note();
  }

  afterBlockingSync() {
    this.#unsynced = [];
    this.#note();
  }

  #note() {
    writeSync(ledger, `${JSON.stringify({ path: this.#path, unsynced: this.#unsynced[0] })}\n`);
  }
}

const files = new Map();

/** Where each way of writing is told its position, if it is. Without one it appends. */
const positionArguments = { write: 3, writev: 1, writeFile: -1, appendFile: -1 };

fs.promises.open = async (path, flags = 'r', mode) => {
  const handle = await open(path, flags, mode);
  if (flags === 'r') return handle;
  const { fd } = handle;
  const file = new WrittenFile(resolve(`${path}`), fd);
  files.set(fd, file);
  handle.once('close', () => files.delete(fd));
  for (const [name, index] of Object.entries(positionArguments)) {
    const write = handle[name].bind(handle);
    handle[name] = (...args) => {
      file.beforeWrite(args[index]);
      return write(...args);
    };
  }
  for (const name of ['sync', 'datasync']) {
    const sync = handle[name].bind(handle);
    handle[name] = () => file.sync(sync);
  }
  return handle;
};

fs.writevSync = (fd, buffers, position) => {
  files.get(fd)?.beforeWrite(position);
  return writevSync(fd, buffers, position);
};
fs.writeSync = (fd, ...args) => {
  files.get(fd)?.beforeWrite(args[3]);
  return writeSync(fd, ...args);
};
fs.fdatasyncSync = (fd) => {
  fdatasyncSync(fd);
  files.get(fd)?.afterBlockingSync();
};
syncBuiltinESMExports();

if (isMainThread) {
  // Counted, since two signals that are sent close together may be handled in either order.
  let hangs = 0;
  let release;
  const count = (change) => {
    hangs += change;
    release?.();
    diskIsBack =
      hangs > 0
        ? new Promise((resolve) => {
            release = resolve;
          })
        : undefined;
  };
  process.on('SIGWINCH', () => count(1)).on('SIGURG', () => count(-1));
  const sockets = new Set();
  for (const channel of ['net.client.socket', 'net.server.socket']) {
    subscribe(channel, ({ socket }) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  }
  process.on('SIGUSR2', () => {
    for (const socket of sockets) socket.destroy(Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' }));
  });
}
