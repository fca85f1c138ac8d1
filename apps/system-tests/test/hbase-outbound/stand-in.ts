import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { CellType } from '@walship/cells';
import { encodeClusterId, parseClusterKey, Session } from '@walship/coord';
import { hbaseModel, linesOf, type ModelCell, type ModelFamily, type ModelRow, Random } from '@walship/testkit';
import { onTestFinished } from 'vitest';
import { ExceptionClass, exceptionOf } from '../../../../packages/hbase-protocol/src/exceptions.js';
import {
  encodeException,
  encodeResponse,
  type Request,
  RequestReader,
} from '../../../../packages/hbase-protocol/src/frames.js';
import { KeyValueCursor } from '../../../../packages/hbase-protocol/src/key-values.js';
import { ReplicateRequest } from '../../../../packages/hbase-protocol/src/replication-messages.js';
import { uuidText } from '../../../../packages/hbase-protocol/src/uuid.js';

const TYPES = new Map(Object.entries(CellType).map(([name, code]) => [code as number, name as ModelCell['type']]));

/** HBase at its least helpful, which the real one is only by chance: it shuffles each call, and never trims a version. */
export class StandIn {
  readonly clusterId = randomUUID();
  /** What each table has been sent, in the order applied. Other tables are missing. */
  readonly tables = new Map<string, ModelRow[]>();
  readonly paths = new Set<string>();
  /** The servers that took a call, by number. */
  readonly callsByServer: number[] = [];
  /** Runs before a call is applied. If it gives true, the connection is cut before the answer. */
  beforeCall: (server: number) => boolean | Promise<boolean> = () => false;
  readonly #random = new Random(7);

  /** Publishes HBase's znodes under `key`. */
  async start(key: string, servers: number) {
    const session = await Session.open(parseClusterKey(key));
    onTestFinished(() => session.close());
    await Promise.all(['/rs', '/backup-masters'].map((path) => session.ensure(path)));
    for (let index = 0; index < servers; index++) {
      const server = createServer((socket) => this.#serve(socket, index)).listen(0, '127.0.0.1');
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      await session.create(`/rs/127.0.0.1,${(server.address() as AddressInfo).port},1`);
    }
    await session.create('/hbaseid', encodeClusterId(this.clusterId));
  }

  lines(table: string, families: readonly ModelFamily[]) {
    return linesOf(hbaseModel(families, this.tables.get(table) ?? []).scan({ versions: Infinity }));
  }

  #serve(socket: Socket, server: number) {
    const reader = new RequestReader();
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      reader.push(chunk);
      for (let request = reader.next(); request; request = reader.next()) void this.#answer(socket, server, request);
    });
  }

  async #answer(socket: Socket, server: number, request: Request) {
    const isCut = await this.beforeCall(server);
    this.callsByServer.push(server);
    const answer = this.#apply(request);
    if (isCut) socket.destroy();
    else socket.write(answer);
  }

  #apply({ callId, parameter, cells }: Request) {
    const { entries } = ReplicateRequest.decode(parameter);
    const applied = this.tables.get(entries[0].key.table);
    if (!applied) return encodeException(callId, exceptionOf(ExceptionClass.tableNotFound, entries[0].key.table, true));
    for (const { key } of entries) this.paths.add(key.clusterIds.map(uuidText).join());
    const text = (start: number, length: number) => cells.toString('latin1', start, start + length);
    const writes: ModelRow[] = [];
    for (const at = new KeyValueCursor(cells); at.next(); ) {
      const cell = {
        type: TYPES.get(at.type) as ModelCell['type'],
        family: text(at.familyStart, at.familyLength),
        qualifier: text(at.qualifierStart, at.qualifierLength),
        timestamp: at.timestamp,
        value: text(at.valueStart, at.valueLength),
      };
      writes.push({ row: text(at.rowStart, at.rowLength), cells: [cell] });
    }
    applied.push(...this.#random.shuffled(writes));
    return encodeResponse(callId);
  }
}
