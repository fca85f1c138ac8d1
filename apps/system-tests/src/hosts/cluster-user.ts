import { join } from 'node:path';
import { connect, type Database } from '@walship/client';
import { parseClusterKey, Session } from '@walship/coord';
import { readCredential } from '@walship/wire-protocol';
import { type History, Load } from './load.js';

export const TABLE = 'orders';
export const VERSIONS = 2;

type Admin = Database['admin'];

export interface StoredRow {
  readonly value: string;
  /** Of every version kept. */
  readonly timestamps: string;
}

/** A client of one cluster. It connects on first use. */
export class ClusterUser {
  readonly #key: string;
  readonly #securityDir: string;
  #connecting: Promise<Database> | undefined;
  #load!: Load;

  constructor(key: string, securityDir: string) {
    this.#securityDir = securityDir;
    this.#key = key;
  }

  async admin(method: keyof Admin, ...args: unknown[]): Promise<void> {
    const { admin } = await this.#database();
    await Reflect.apply(admin[method] as () => unknown, admin, args);
  }

  async master(): Promise<string | undefined> {
    return (await this.#database()).cluster.master();
  }

  async regions(): ReturnType<Admin['regions']> {
    return (await this.#database()).admin.regions(TABLE);
  }

  async peer(): Promise<Awaited<ReturnType<Admin['replicationStatus']>>['peers'][number]> {
    return (await (await this.#database()).admin.replicationStatus()).peers[0];
  }

  async children(path: string): Promise<string[]> {
    const own = readCredential(join(this.#securityDir, 'cluster.credential'));
    await using session = await Session.open(parseClusterKey(this.#key), { login: () => own });
    await session.sync();
    return (await session.children(path))?.names ?? [];
  }

  async rows(): Promise<Map<string, StoredRow>> {
    const rows = new Map<string, StoredRow>();
    for await (const { keyText, cells } of (await this.#database()).table(TABLE).scan({ versions: VERSIONS })) {
      rows.set(keyText, {
        value: cells[0].value.toString('hex'),
        timestamps: cells.map((cell) => cell.timestamp).join(),
      });
    }
    return rows;
  }

  async startLoad(name: string, otherName: string): Promise<void> {
    this.#load = new Load((await this.#database()).table(TABLE), name, otherName);
  }

  /** The steps acknowledged so far in each region. */
  progress(): number[] {
    const { acknowledged, errors } = this.#load.history;
    if (errors.length > 0) throw new Error(errors.join('\n'));
    return Object.values(acknowledged).map((times) => times.length);
  }

  async stopLoad(): Promise<History> {
    await this.#load.stop();
    return this.#load.history;
  }

  #database(): Promise<Database> {
    this.#connecting ??= connect(this.#key, { credential: join(this.#securityDir, 'admin.credential') });
    return this.#connecting;
  }
}
