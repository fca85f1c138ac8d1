import type { ConnectionOptions } from 'node:tls';
import { checkOptions, type OptionRule, POSITIVE_INTEGER, staysOnMachine } from '@walship/replication-sink';

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4'] as const;

export interface KafkaSasl {
  readonly mechanism: (typeof MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
}

export interface KafkaSinkOptions {
  /** Each is `host:port`, with an IPv6 address in brackets. */
  readonly brokers: readonly string[];
  /** Takes every table that `topics` does not name. Topics must exist: the sink creates none. */
  readonly topic: string;
  /** Topics of their own, by table name. */
  readonly topics?: Readonly<Record<string, string>>;
  /** `true`, or what `tls.connect` takes. Required for a broker on another machine, so that `false` is a choice. */
  readonly tls?: boolean | ConnectionOptions;
  readonly sasl?: KafkaSasl;
  /** Default `none`. */
  readonly compression?: (typeof COMPRESSIONS)[number];
  /** Default `walship`. */
  readonly clientId?: string;
  /** For each partition. Keep it within the topic's `max.message.bytes`. A larger change goes alone. Default 1,000,000. */
  readonly requestBytesMax?: number;
}

export interface Broker {
  readonly host: string;
  readonly port: number;
}

const TOPIC_NAME = "up to 249 letters, digits, '.', '_' and '-'";

export function checkKafkaOptions(options: KafkaSinkOptions): void {
  checkOptions('kafkaSink', options, {
    brokers: {
      isRequired: true,
      expected: "a list of 'host:port'",
      accepts: (brokers) => Array.isArray(brokers) && brokers.length > 0 && brokers.every(parseBroker),
    },
    topic: { isRequired: true, expected: TOPIC_NAME, accepts: isTopic },
    topics: {
      expected: `an object of table names and topics, each ${TOPIC_NAME}`,
      accepts: (topics) => topics?.constructor === Object && Object.values(topics).every(isTopic),
    },
    tls: {
      isRequired: Array.isArray(options?.brokers) && options.brokers.some(isOnAnotherMachine),
      expected: 'true, an object of TLS options, or false, which shows the data to the network',
      accepts: (tls) => typeof tls === 'boolean' || tls?.constructor === Object,
    },
    sasl: { expected: 'an object', accepts: (sasl) => sasl?.constructor === Object },
    compression: oneOf(COMPRESSIONS),
    clientId: { expected: 'a text without spaces', accepts: (id) => typeof id === 'string' && /^\S+$/.test(id) },
    requestBytesMax: POSITIVE_INTEGER,
  });
  if (!options.sasl) return;
  const text = {
    isRequired: true,
    expected: 'a text',
    accepts: (value: unknown) => typeof value === 'string' && !!value,
  };
  checkOptions("kafkaSink's sasl", options.sasl, {
    mechanism: { ...oneOf(MECHANISMS), isRequired: true },
    username: text,
    password: text,
  });
}

export function parseBroker(broker: unknown): Broker | undefined {
  const [, name, ipv6, digits] =
    (typeof broker === 'string' && /^(?:([\w.-]+)|\[([\da-f:.]+)\]):(\d+)$/i.exec(broker)) || [];
  const port = Number(digits);
  return port > 0 && port < 2 ** 16 ? { host: name ?? ipv6, port } : undefined;
}

function isOnAnotherMachine(broker: unknown): boolean {
  const host = parseBroker(broker)?.host;
  return host !== undefined && !staysOnMachine(host);
}

function isTopic(topic: unknown): boolean {
  return typeof topic === 'string' && /^(?!\.\.?$)[\w.-]{1,249}$/.test(topic);
}

function oneOf(values: readonly unknown[]): OptionRule {
  return { expected: `one of ${values.join(', ')}`, accepts: (value) => values.includes(value) };
}
