import { CoordError } from '../errors.js';
import { isEnforceable, Permission, readAcl, writeAcl } from '../protocol/acl.js';
import { type Reader, Writer } from '../protocol/jute.js';
import {
  ANY_VERSION,
  CreateFlag,
  EventType,
  Opcode,
  readMulti,
  Status,
  writeMultiEnd,
  writeMultiItem,
  writeStat,
  Xid,
} from '../protocol/messages.js';
import type { Connection } from './connection.js';
import type { Database } from './database.js';
import { NO_DATA, type Outcome, type Step, statOf } from './tree.js';
import { WatchTable } from './watch-table.js';

const STATE_CONNECTED = 3;
const STEP_OPCODES: readonly number[] = [Opcode.create, Opcode.create2, Opcode.set, Opcode.delete, Opcode.check];

/** Answers the requests of an established session, and keeps the watches that they set. */
export class Requests {
  readonly #database: Database;
  readonly #dataWatches = new WatchTable();
  readonly #childWatches = new WatchTable();

  constructor(database: Database) {
    this.#database = database;
  }

  get watchCount(): number {
    return this.#dataWatches.size + this.#childWatches.size;
  }

  answer(connection: Connection, xid: number, opcode: number, request: Reader): Writer {
    if (STEP_OPCODES.includes(opcode)) return this.#write(connection, xid, opcode, readStep(opcode, request));
    switch (opcode) {
      case Opcode.exists:
      case Opcode.getData:
      case Opcode.getChildren:
      case Opcode.getChildren2:
      case Opcode.getAcl:
        return this.#read(connection, xid, opcode, request);
      case Opcode.setAcl:
        return this.#write(connection, xid, opcode, readAclStep(request));
      case Opcode.multi:
        return this.#multi(connection, xid, request);
      case Opcode.setWatches:
        this.#restoreWatches(connection, request);
        return this.reply(xid);
      case Opcode.sync:
        return this.reply(xid).string(request.string());
      case Opcode.ping:
        return this.reply(xid);
      default:
        return this.reply(xid, Status.unimplemented);
    }
  }

  reply(xid: number, status: number = Status.ok): Writer {
    return new Writer().int(xid).long(this.#database.zxid).int(status);
  }

  /** Fires the watches that a change has met. */
  announce({ events }: Outcome): void {
    for (const { type, path } of events) {
      const ofData = type === EventType.childrenChanged ? [] : this.#dataWatches.take(path);
      const isOfChildren = type === EventType.childrenChanged || type === EventType.deleted;
      const ofChildren = isOfChildren ? this.#childWatches.take(path) : [];
      for (const connection of new Set([...ofData, ...ofChildren])) notify(connection, type, path);
    }
  }

  forget(connection: Connection): void {
    this.#dataWatches.forget(connection);
    this.#childWatches.forget(connection);
  }

  #read(connection: Connection, xid: number, opcode: number, request: Reader): Writer {
    const path = request.string();
    const node = this.#database.tree.get(path);
    const permission = opcode === Opcode.getAcl ? Permission.admin : Permission.read;
    if (!connection.permit.mayRead(path, node, permission)) return this.reply(xid, Status.noAuth);
    const isListing = opcode === Opcode.getChildren || opcode === Opcode.getChildren2;
    if (opcode !== Opcode.getAcl && request.bool() && (node || opcode === Opcode.exists)) {
      (isListing ? this.#childWatches : this.#dataWatches).add(path, connection);
    }
    if (!node) return this.reply(xid, Status.noNode);
    const reply = this.reply(xid);
    if (isListing) reply.strings([...(node.children ?? [])]);
    if (opcode === Opcode.getData) reply.bytes(node.data);
    if (opcode === Opcode.getAcl) writeAcl(reply, node.acl);
    return opcode === Opcode.getChildren ? reply : writeStat(reply, statOf(node));
  }

  #write(connection: Connection, xid: number, opcode: number, step: Step): Writer {
    const { status, results } = this.#change(connection, [step]);
    const reply = this.reply(xid, status);
    return status === Status.ok ? writeResult(reply, opcode, results[0]) : reply;
  }

  #multi(connection: Connection, xid: number, request: Reader): Writer {
    const items = readMulti(request, (opcode) => ({ opcode, step: readStep(opcode, request) }));
    const steps = items.map(({ step }) => step);
    const { status, results } = this.#change(connection, steps);
    const reply = this.reply(xid);
    for (const [index, { opcode }] of items.entries()) {
      if (status === Status.ok) {
        writeResult(writeMultiItem(reply, opcode, status), opcode, results[index]);
      } else {
        const itemStatus = index < results.length ? Status.ok : index === results.length ? status : Status.notAttempted;
        writeMultiItem(reply, Opcode.error, itemStatus).int(itemStatus);
      }
    }
    return writeMultiEnd(reply);
  }

  #change({ sessionId, permit }: Connection, steps: Step[]): Outcome {
    if (!permit.mayWrite) return { status: Status.noAuth, results: [], events: [] };
    const outcome = this.#database.change(steps, sessionId, permit.digests);
    this.announce(outcome);
    return outcome;
  }

  /** A client that has reconnected is told at once of what it missed, and watches the rest again. */
  #restoreWatches(connection: Connection, request: Reader): void {
    const { tree } = this.#database;
    const seenZxid = request.long();
    const readable = (): string[] =>
      request.strings().filter((path) => connection.permit.mayRead(path, tree.get(path)));
    const [data, creation, children] = [readable(), readable(), readable()];
    for (const path of creation) {
      if (tree.get(path)) notify(connection, EventType.created, path);
      else this.#dataWatches.add(path, connection);
    }
    for (const [paths, table, changedAt, type] of [
      [data, this.#dataWatches, 'mzxid', EventType.dataChanged],
      [children, this.#childWatches, 'pzxid', EventType.childrenChanged],
    ] as const) {
      for (const path of paths) {
        const node = tree.get(path);
        if (!node) notify(connection, EventType.deleted, path);
        else if (node[changedAt] > seenZxid) notify(connection, type, path);
        else table.add(path, connection);
      }
    }
  }
}

function notify(connection: Connection, type: number, path: string): void {
  const header = new Writer().int(Xid.event).long(-1).int(Status.ok);
  connection.send(header.int(type).int(STATE_CONNECTED).string(path).frame());
}

function readStep(opcode: number, request: Reader): Step {
  if (!STEP_OPCODES.includes(opcode)) {
    throw new CoordError('MALFORMED', `A multi holds the operation ${opcode}, which this server cannot read.`);
  }
  const path = request.string();
  const data = opcode === Opcode.delete || opcode === Opcode.check ? NO_DATA : request.bytes();
  if (opcode !== Opcode.create && opcode !== Opcode.create2) return { opcode, path, data, argument: request.int() };
  const step = { opcode: Opcode.create, path, data, acl: readAcl(request), argument: request.int() };
  if (!isEnforceable(step.acl)) return { ...step, status: Status.invalidAcl };
  const hasOtherFlags = (step.argument & ~(CreateFlag.ephemeral | CreateFlag.sequential)) !== 0;
  return hasOtherFlags ? { ...step, status: Status.unimplemented } : step;
}

function readAclStep(request: Reader): Step {
  const [path, acl, version] = [request.string(), readAcl(request), request.int()];
  const step = { opcode: Opcode.setAcl, path, data: NO_DATA, acl, argument: ANY_VERSION };
  // Access lists have no versions here.
  if (version !== ANY_VERSION) return { ...step, status: Status.unimplemented };
  return isEnforceable(acl) ? step : { ...step, status: Status.invalidAcl };
}

function writeResult(reply: Writer, opcode: number, { path, stat }: Outcome['results'][number]): Writer {
  if (opcode === Opcode.create || opcode === Opcode.create2) reply.string(path);
  return stat && opcode !== Opcode.create ? writeStat(reply, stat) : reply;
}
