import type { Socket } from 'node:net';
import { isCoordError, parseClusterKey, Session } from '@walship/coord';
import { Reader, Writer } from '../../../../../packages/coord/src/protocol/jute.js';
import { Opcode } from '../../../../../packages/coord/src/protocol/messages.js';
import { ConnectionLimits } from '../../../../../packages/coord/src/server/connection-limits.js';
import { Database } from '../../../../../packages/coord/src/server/database.js';
import { encodeFile, encodeRecord } from '../../../../../packages/coord/src/server/journal-file.js';
import { Service } from '../../../../../packages/coord/src/server/service.js';
import { bodiesOf, mutatedStream, withLength } from '../framing.js';
import { mutate, mutateOne, type Vocabulary } from '../mutate.js';
import { converse, listen } from '../sockets.js';
import type { Target } from '../target.js';

const JUTE: Vocabulary = {
  words: ['/', '/..', '\0\0\0\0', '\xff\xff\xff\xff', 'ruok', 'mntr'],
  nestings: [['/a', '']],
};

/** The coordinator, with its transactions kept in memory. */
class Coordinator {
  readonly transactions = new Writer();
  readonly database = new Database('memory', () => {});
  readonly #service: Service;

  constructor(journal?: Buffer) {
    if (journal) this.database.journal.load(journal);
    this.database.journal.append = () => this.transactions;
    this.#service = new Service(this.database, 100, undefined, new ConnectionLimits(16));
  }

  readonly accept = (socket: Socket): void => this.#service.accept(socket);

  snapshot(): Buffer {
    const writer = new Writer();
    this.database.save(writer);
    return writer.body();
  }

  [Symbol.dispose](): void {
    this.#service.close();
  }
}

/** Every call leaves in one write. Rejects with the first error that is not the client's own, or else with the first. */
async function callEverything(port: number): Promise<void> {
  const session = await Session.open(parseClusterKey(`127.0.0.1:${port}:/a`));
  session.on('disconnected', () => void session.close());
  const outcomes = await Promise.allSettled([
    session.create('/', 'data'),
    session.create('/b', '', { ephemeral: true, sequential: true }),
    session.get('/', () => {}),
    session.children('/', () => {}),
    session.stat('/c', () => {}),
    session.multi([
      { type: 'create', path: '/c' },
      { type: 'set', path: '/', data: 'more' },
      { type: 'check', path: '/', version: 1 },
    ]),
    session
      .multi([
        { type: 'delete', path: '/c' },
        { type: 'delete', path: '/absent' },
      ])
      .catch((error) => {
        if (!isCoordError(error, 'NO_NODE')) throw error;
      }),
    session.delete('/c'),
    session.sync(),
  ]);
  await session.close();
  const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  if (errors.length > 0) throw errors.find((error) => !isCoordError(error)) ?? errors[0];
}

/** What the real client and server say to each other. */
async function record(): Promise<{ requests: Buffer[]; replies: Buffer[] }> {
  using coordinator = new Coordinator();
  const [requests, replies]: Buffer[][] = [[], []];
  const { port, close } = await listen((socket) => {
    const write = socket.write.bind(socket);
    socket.write = (frame: Buffer) => replies.push(frame.subarray(4)) > 0 && write(frame);
    coordinator.accept(socket.on('data', (chunk) => requests.push(chunk)));
  });
  await callEverything(port).finally(close);
  return { requests: bodiesOf(Buffer.concat(requests)), replies };
}

export async function zookeeperServer(): Promise<Target> {
  const request = (opcode: number): Writer => new Writer().int(1).int(opcode);
  const bodies = (await record()).requests.toSpliced(
    -1,
    0,
    request(Opcode.auth).int(0).string('digest').string('a:b').body(),
    request(Opcode.setWatches).long(0).strings(['/a']).strings(['/x']).strings(['/a']).body(),
    request(Opcode.setAcl).string('/a').int(1).int(31).string('digest').string('a:b').int(-1).body(),
    request(Opcode.getAcl).string('/a').body(),
  );
  return {
    input: (random) => mutatedStream(bodies, random, JUTE),
    async parse(input) {
      using coordinator = new Coordinator();
      await converse(input, coordinator.accept);
      // Whatever it took, it must be able to start again. A failure here is a plain assertion.
      const restarted = new Database('memory', () => {});
      for (const log = new Reader(coordinator.transactions.body()); log.remaining > 0; ) restarted.replay(log);
    },
  };
}

export async function zookeeperClient(): Promise<Target> {
  const { replies } = await record();
  const greeting = withLength(replies[0]);
  const expired = new Writer().int(0).int(0).long(0).bytes(Buffer.alloc(16)).frame();
  let script: Buffer | undefined;
  const { port, close } = await listen((socket) => {
    const stream = script ?? expired;
    script = undefined;
    if (!stream.subarray(0, greeting.length).equals(greeting)) socket.resume().end(stream);
    else {
      socket.once('data', () => {
        socket.write(greeting);
        socket.once('data', () => socket.end(stream.subarray(greeting.length)));
      });
    }
  });
  return {
    input: (random) => mutatedStream(replies, random, JUTE),
    parse(input) {
      script = input;
      return callEverything(port);
    },
    close,
  };
}

export async function journal(): Promise<Target> {
  const { requests } = await record();
  const conversation = Buffer.concat(requests.map(withLength));
  // Without the farewell, which leaves a session and its ephemeral znode in the snapshot.
  using first = new Coordinator();
  await converse(Buffer.concat(requests.slice(0, -1).map(withLength)), first.accept);
  using second = new Coordinator(encodeFile(first.snapshot()));
  await converse(conversation, second.accept);
  const payloads = [first.snapshot(), second.transactions.body()];
  const fileOf = ([snapshot, transactions]: readonly Buffer[]): Buffer => {
    const start = encodeFile(snapshot);
    return Buffer.concat([start, encodeRecord(transactions, start.length)]);
  };
  return {
    input: (random) =>
      random.chance(0.2) ? mutate(fileOf(payloads), random) : fileOf(mutateOne(payloads, random, JUTE)),
    async parse(file) {
      using coordinator = new Coordinator(file);
      await converse(conversation, coordinator.accept);
      for (const id of [...coordinator.database.sessions.keys()]) coordinator.database.closeSession(id);
      coordinator.snapshot();
    },
  };
}
