import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Database } from '@walship/client';
import { type Kafka, type Postgres, startKafka, startPostgres } from '@walship/testkit';
import pg from 'pg';
import { createTopic, readTopic } from '../../../../packages/sink-kafka/test/target.js';
import { MiB, TABLE } from '../fill.js';
import type { Data } from './data.js';
import type { Rig } from './rig.js';

export const SINKS = ['custom', 'webhook', 'postgres', 'kafka', 'archive'] as const;

interface Setup {
  /** An expression of the servers' configuration. */
  readonly source: string;
  /** For once the sink has had everything. */
  readonly check: (data: Data, db: Database) => unknown;
}

/** What the sinks write to. PostgreSQL and Kafka start when first needed, and serve every case. */
export class Targets implements AsyncDisposable {
  #postgres: Postgres | undefined;
  #kafka: Kafka | undefined;

  /** The sinks among `names`, and the arguments that give them to a server. */
  async sinks(rig: Rig, names: readonly string[]): Promise<{ args: string[]; all: (Setup & { name: string })[] }> {
    const all = [];
    for (const name of SINKS) if (names.includes(name)) all.push({ name, ...(await this[name](rig)) });
    const entries = all.map(({ name, source }) => `${name}: ${source}`);
    writeFileSync(rig.bed.path('config.mjs'), `export default { sinks: { ${entries.join(',\n')} } };`);
    return { args: ['--config', 'config.mjs'], all };
  }

  custom({ bed }: Rig): Setup {
    return {
      source: `{
        open: () => ({ cells: 0 }),
        write(batch, tally) {
          for (const { cells } of batch.changes) tally.cells += cells.length;
        },
        close: ({ cells }) => process.getBuiltinModule('fs').writeFileSync('tally', String(cells)),
      }`,
      check: (data) =>
        assert.equal(Number(readFileSync(bed.path('tally'))), data.puts * data.columns.length + data.deletes),
    };
  }

  async webhook({ bed }: Rig): Promise<Setup> {
    const bodies: Buffer[] = [];
    const server = createServer(async (request, response) => {
      bodies.push(await buffer(request));
      response.writeHead(204).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    bed.onClose(() => server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    return {
      source: packaged('webhook', { url, secret: `whsec_${randomBytes(32).toString('base64')}` }),
      check: (data) =>
        checkChanges(
          data,
          bodies.splice(0).flatMap((body) => JSON.parse(`${body}`).data),
        ),
    };
  }

  async postgres(): Promise<Setup> {
    this.#postgres ??= await startPostgres();
    const { url } = this.#postgres;
    const schema = `s${randomBytes(4).toString('hex')}`;
    return {
      source: packaged('postgres', { url, schema }),
      async check(data) {
        const client = new pg.Client(url);
        await client.connect();
        const query = `SELECT count(*)::int FROM ${schema}.${TABLE} WHERE newer = 0`;
        const { rows } = await client.query(query).finally(() => client.end());
        assert.equal(rows[0].count, data.live.length * data.columns.length);
      },
    };
  }

  async kafka(): Promise<Setup> {
    this.#kafka ??= await startKafka({ fullSpeed: true });
    const { brokers } = this.#kafka;
    // As base64, a value of 1 MB is over Kafka's default.
    const topic = await createTopic(brokers, 3, { 'max.message.bytes': `${4 * MiB}` });
    return {
      source: packaged('kafka', { brokers, topic }),
      check: async (data) =>
        checkChanges(
          data,
          (await readTopic(brokers, topic)).map(({ message }) => message),
        ),
    };
  }

  archive(rig: Rig): Setup {
    return {
      source: packaged('archive', { location: rig.bed.path('archive') }),
      async check(data, db) {
        const restore = `restore archive --until latest --table ${TABLE} --as restored`;
        await rig.step('restore', data.amount(data.puts + data.deletes), () => rig.walship(db, restore));
        await data.check(db.table('restored'));
      },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#postgres?.close(), this.#kafka?.close()]);
  }
}

function packaged(name: string, options: object): string {
  const module = new URL(`../../../../packages/sink-${name}/dist/index.js`, import.meta.url);
  return `(await import(${JSON.stringify(module)})).${name}Sink(${JSON.stringify(options)})`;
}

function checkChanges(data: Data, messages: readonly { readonly kind: string; readonly id?: string }[]): void {
  const ids = new Set(messages.filter(({ kind }) => kind === 'change').map(({ id }) => id));
  assert.equal(ids.size, data.puts + data.deletes);
}
