import { crc32 } from 'node:zlib';
import {
  type Batch,
  type EncodedMessage,
  encodeMessages,
  isSinkError,
  SinkError,
  sendInPieces,
  withoutSecrets,
} from '@walship/replication-sink';
import { isAnswered, reasonOf } from './failures.js';
import type { KafkaSinkOptions } from './options.js';
import { type KafkaRecord, Session } from './session.js';

/** A record's lengths and deltas, at their longest. */
const RECORD_OVERHEAD_BYTES = 24;
/** Well below the 100 MB that a broker takes in one request. */
const PIECE_BYTES_MAX = 16 * 1024 * 1024;

/** Writes one peer's batches to their topics. */
export class Publisher {
  readonly #options: KafkaSinkOptions;
  readonly #topics: ReadonlyMap<string, string>;
  #idle: Session | undefined;
  #sessions = 0;
  #isClosed = false;

  constructor(options: KafkaSinkOptions) {
    this.#options = options;
    this.#topics = new Map(Object.entries(options.topics ?? {}));
  }

  async write(batch: Batch): Promise<void> {
    for (const [topic, messages] of this.#byTopic(encodeMessages(batch))) {
      try {
        await sendInPieces(messages, {
          bytesMax: PIECE_BYTES_MAX,
          bytesOf: ({ json }) => json.length,
          send: (piece) => this.#send(topic, piece, batch.signal),
        });
      } catch (error) {
        if (isSinkError(error)) throw error;
        const isClosedToUs = isAnswered(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED');
        const advice = isClosedToUs ? 'Create the topic, and allow this client to write to it.' : 'Check the brokers.';
        const problem = this.#problem(topic, error, advice);
        if (!isClosedToUs || batch.gap) throw new SinkError(problem);
        for (const { table } of messages) batch.reject(table as string, problem);
      }
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#idle?.end();
  }

  #byTopic(messages: readonly EncodedMessage[]): Map<string, EncodedMessage[]> {
    const { topic: usual } = this.#options;
    const groups = new Map([usual, ...this.#topics.values()].map((topic) => [topic, [] as EncodedMessage[]]));
    for (const message of messages) {
      if (message.table === undefined) for (const group of groups.values()) group.push(message);
      else groups.get(this.#topics.get(message.table) ?? usual)?.push(message);
    }
    return groups;
  }

  async #send(topic: string, piece: readonly EncodedMessage[], signal: AbortSignal): Promise<string | undefined> {
    // Taken, not shared: two sends at once would use the same sequence numbers.
    const session = this.#idle ?? new Session(this.#options, this.#sessions++);
    this.#idle = undefined;
    try {
      const { requestBytesMax = 1_000_000 } = this.#options;
      const requests = requestsOf(piece, topic, await session.partitions(topic, signal), requestBytesMax);
      for (const records of requests) await session.produce(records, signal);
      return undefined;
    } catch (error) {
      if (!isAnswered(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE')) throw error;
      const advice = `Raise max.message.bytes above this record's ${piece[0].json.length} bytes, or set the change aside.`;
      return this.#problem(topic, error, advice);
    } finally {
      if (session.isUsable && !this.#idle && !this.#isClosed) this.#idle = session;
      else session.end();
    }
  }

  #problem(topic: string, error: unknown, advice: string): string {
    const { brokers, sasl, tls } = this.#options;
    const reason = withoutSecrets(reasonOf(error), [sasl?.password, typeof tls === 'object' ? tls.passphrase : '']);
    return `Kafka at ${brokers.join(',')} did not take a write to topic '${topic}': ${reason}. ${advice}`;
  }
}

/**
 * A change goes to its row's partition. Anything else goes to each, since a consumer may read only one. A broker's limit
 * is on each partition's share of a request, so each fills its own.
 */
function requestsOf(
  messages: readonly EncodedMessage[],
  topic: string,
  partitions: number,
  shareBytesMax: number,
): KafkaRecord[][] {
  const requests: KafkaRecord[][] = [];
  const shares = Array.from({ length: partitions }, () => ({ request: 0, bytes: 0 }));
  const add = (partition: number, key: Buffer | undefined, value: Buffer): void => {
    const share = shares[partition];
    const bytes = value.length + (key?.length ?? 0) + RECORD_OVERHEAD_BYTES;
    if (share.bytes > 0 && share.bytes + bytes > shareBytesMax) {
      share.request++;
      share.bytes = 0;
    }
    share.bytes += bytes;
    requests[share.request] ??= [];
    requests[share.request].push({ topic, partition, key, value });
  };
  for (const { json, change } of messages) {
    const key = change?.row;
    if (key) add(crc32(key) % partitions, key, json);
    else for (let partition = 0; partition < partitions; partition++) add(partition, undefined, json);
  }
  return requests;
}
