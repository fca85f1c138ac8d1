import { isIP, type Socket } from 'node:net';
import { type MessageToProduce, ProduceAcks, Producer } from '@platformatic/kafka';
import { type Broker, type KafkaSinkOptions, parseBroker } from './options.js';

export type KafkaRecord = MessageToProduce<Buffer, Buffer, Buffer, Buffer>;

const METADATA_AGE_MS_MAX = 30_000;
/** Sequence numbers have 31 bits, and the client does not wrap them. */
const RECORDS_MAX = 2 ** 30;

/**
 * One idempotent producer, for one call at a time, until its first failure. After a failure the client's sequence
 * numbers may be behind a broker's, which would then acknowledge new records as repeats and drop them.
 */
export class Session {
  readonly #producer: Producer<Buffer, Buffer, Buffer, Buffer>;
  readonly #sockets = new Set<Socket>();
  #call: Promise<unknown> = Promise.resolve();
  #records = 0;
  #isEnded = false;

  /** The client asks only the first broker that takes a connection, even a silent one, so `turn` says which comes first. */
  constructor({ brokers, tls, sasl, compression, clientId = 'walship' }: KafkaSinkOptions, turn: number) {
    const bootstrapBrokers = brokers.map((_, index) => parseBroker(brokers[(turn + index) % brokers.length]) as Broker);
    const tlsOptions = tls === true ? {} : tls;
    // Idempotence is asked for with each send. Asked for here, it has the client retry for ever and report nothing.
    this.#producer = new Producer({
      clientId,
      bootstrapBrokers,
      // TLS does not allow an address as a server's name.
      ...(tlsOptions && {
        tls: tlsOptions,
        tlsServerName: tlsOptions.servername ?? bootstrapBrokers.some(({ host }) => !isIP(host)),
      }),
      ...(sasl && { sasl }),
      ...(compression && { compression }),
      timeout: 20_000,
      retries: 3,
      retryDelay: 200,
      // Only `partitions` fetches metadata, since it checks what a send takes for granted.
      metadataMaxAge: Number.MAX_SAFE_INTEGER,
      repeatOnStaleMetadata: false,
    });
    this.#producer.on('client:broker:connect', ({ connection: { socket } }) => {
      if (this.#isEnded) return void socket.destroy();
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    });
  }

  get isUsable(): boolean {
    return !this.#isEnded && this.#records < RECORDS_MAX;
  }

  /** How many the topic has. Call it before each `produce`. */
  partitions(topic: string, signal: AbortSignal): Promise<number> {
    return this.#run(signal, async () => {
      const metadata = await this.#producer.metadata({ topics: [topic], metadataMaxAge: METADATA_AGE_MS_MAX });
      const partitions = metadata.topics.get(topic)?.partitions ?? [];
      if (partitions.length > 0 && partitions.every(({ leader }) => metadata.brokers.has(leader))) {
        return partitions.length;
      }
      throw new Error('A partition has no leader');
    });
  }

  /** Resolves once every in-sync replica has the records. */
  async produce(messages: KafkaRecord[], signal: AbortSignal): Promise<void> {
    this.#records += messages.length;
    await this.#run(signal, () => this.#producer.send({ messages, idempotent: true, acks: ProduceAcks.ALL }));
  }

  /** The client throws from its callbacks if it is closed during a call, so the call is made to fail first. */
  end(): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    for (const socket of this.#sockets) socket.destroy();
    const close = (): Promise<void> => this.#producer.close();
    // Its sockets are gone already, so a failure to close loses nothing.
    this.#call.then(close, close).catch(() => {});
  }

  async #run<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    let abort = (): void => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        abort = () => reject(signal.reason);
        signal.addEventListener('abort', abort);
        this.#call = call().then(resolve, reject);
      });
    } catch (error) {
      this.end();
      throw error;
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }
}
