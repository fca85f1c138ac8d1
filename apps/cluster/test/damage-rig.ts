/** Real clusters whose store files a test damages. */
import { closeSync, openSync, readdirSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Database, Families } from '@walship/client';
import { parseClusterKey, Session } from '@walship/coord';
import { initSecurity } from '@walship/security';
import { scratchFolder } from '@walship/testkit';
import { expect, onTestFinished } from 'vitest';
import { type ClusterOptions, type LocalCluster, startCluster } from '../src/index.js';

export const SCOPED = { f: { replicationScope: 1 } } as const;
export const keyOf = (n: number) => `row${`${n}`.padStart(4, '0')}`;
export const like = (pattern: RegExp) => expect.stringMatching(pattern);
const textOf = (n: number) => `<${n}>`.padEnd(200, '.');

/** A cluster with a table `t`, which keeps its folder and its key when it restarts. */
export class Site {
  cluster!: LocalCluster;
  db!: Database;
  readonly logged: string[] = [];
  readonly #folder = scratchFolder();
  #port = 0;

  constructor(readonly options: ClusterOptions) {}

  static async start(options: ClusterOptions = {}, families: Families = SCOPED, isSecured = false) {
    const site = new Site(options);
    if (isSecured) await initSecurity(site.securityDir, [], Date.now() + 86_400_000);
    onTestFinished(async () => {
      await site.cluster.close();
      site.#folder[Symbol.dispose]();
    });
    await site.open();
    await site.db.admin.createTable('t', families);
    return site;
  }

  get dataDir() {
    return this.#folder.path;
  }

  get securityDir() {
    return join(this.dataDir, 'security');
  }

  get table() {
    return this.db.table('t');
  }

  async open() {
    const log = (_: object, message: string) => void this.logged.push(message);
    const logger = { info() {}, warn: log, error: log };
    this.cluster = await startCluster({ logger, ...this.options, dataDir: this.dataDir, port: this.#port });
    this.#port = Number(this.cluster.key.split(':')[1]);
    this.db = await this.cluster.connect();
  }

  async restart(meanwhile = () => {}) {
    await this.cluster.close();
    meanwhile();
    await this.open();
    await this.table.put('zz', { 'f:q': 'serving' });
  }

  /** Writes rows, flushes them, and gives the new file. */
  async fill(rows = 300, columns = ['f:q']) {
    const cellsOf = (n: number) => Object.fromEntries(columns.map((column) => [column, textOf(n)]));
    await this.table.batch(Array.from({ length: rows }, (_, n) => ({ row: keyOf(n), put: cellsOf(n) })));
    return this.flush();
  }

  async flush() {
    const before = this.files();
    await this.db.admin.flush('t');
    return this.files().find((file) => !before.includes(file))!;
  }

  files(folder = 'data') {
    const names = readdirSync(this.dataDir, { recursive: true, encoding: 'utf8' });
    return names
      .filter((name) => name.startsWith(`${folder}/`) && name.endsWith('.store'))
      .map((name) => join(this.dataDir, name));
  }

  /** Every version of every row but the one that `restart` writes, with its timestamp. */
  async rows() {
    const rows: string[] = [];
    for await (const { key, cells } of this.table.scan({ stop: 'zz', versions: 10 })) {
      rows.push(`${key} ${cells.map((cell) => `${cell.family}:${cell.qualifier}@${cell.timestamp}=${cell.value}`)}`);
    }
    return rows;
  }

  async problems() {
    return (await this.db.admin.status()).servers.flatMap(({ problems }) => problems).join('\n');
  }

  async losses() {
    const session = await Session.open(parseClusterKey(this.cluster.key));
    try {
      const paths = (await session.childNames('/losses')).map((id) => `/losses/${id}`);
      return await Promise.all(paths.map(async (path) => JSON.parse(`${(await session.get(path))?.data}`)));
    } finally {
      await session.close();
    }
  }

  repair(acceptLoss = false) {
    return this.db.admin.scrub({ repair: true, acceptLoss });
  }
}

/** `a` ships table `t` to `b`, as peer 1. */
export async function startPair(families: Families = SCOPED, options: ClusterOptions = {}) {
  const [a, b] = await Promise.all([Site.start(options, families), Site.start(options, families)]);
  await a.db.admin.addPeer('1', { clusterKey: b.cluster.key });
  return { a, b };
}

/** Flips a bit in place: at an offset, which counts from the end if negative, or where a text is. */
export function flip(path: string, where: number | string) {
  const bytes = readFileSync(path);
  const at = typeof where === 'string' ? bytes.indexOf(where) : (where + bytes.length) % bytes.length;
  const fd = openSync(path, 'r+');
  writeSync(fd, Buffer.of(bytes[at] ^ 1), 0, 1, at);
  closeSync(fd);
}

/** Offsets inside the frames that end a file, by the footer of docs/formats/store-file.md. */
export function partsOf(path: string) {
  const footer = statSync(path).size - 21;
  const bytes = readFileSync(path);
  const description = footer - bytes.readUInt32BE(footer + 4);
  const root = description - bytes.readUInt32BE(footer);
  return { footer, description, root, lastFilter: root - 10 };
}
