import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fetchJars } from './maven.js';
import { freePorts, scratchFolder } from './scratch.js';
import { isListening, ServerProcess, startServer, type TestServer, tether } from './server-process.js';

const VERSION = '4.4.0';
const JVM_OPTIONS = ['-Xmx384m', '-XX:+UseSerialGC', '-XX:-UsePerfData'];
const run = promisify(execFile);

export interface Kafka extends TestServer {
  readonly brokers: string[];
  /** A second listener, which asks for these credentials. */
  readonly secured: { brokers: string[]; sasl: { mechanism: 'PLAIN'; username: string; password: string } };
}

/** Starts one Apache Kafka broker on free loopback ports and a scratch folder. `fullSpeed` starts slower and runs faster. */
export async function startKafka({ fullSpeed = false } = {}): Promise<Kafka> {
  const jars = await fetchJars('org.apache.kafka', 'kafka_2.13', VERSION);
  const java = [...JVM_OPTIONS, ...(fullSpeed ? [] : ['-XX:TieredStopAtLevel=1']), '-cp', jars];
  const ports = await freePorts(3);
  const [port] = ports;
  const [plain, secured, controller] = ports.map((each) => `127.0.0.1:${each}`);
  const [password, scratch] = [randomBytes(12).toString('hex'), scratchFolder()];
  const login = `org.apache.kafka.common.security.plain.PlainLoginModule required user_walship="${password}";`;
  const settings = [
    'process.roles=broker,controller',
    'node.id=1',
    `controller.quorum.voters=1@${controller}`,
    'controller.listener.names=CONTROLLER',
    `listeners=PLAINTEXT://${plain},SASL_PLAINTEXT://${secured},CONTROLLER://${controller}`,
    'listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
    'sasl.enabled.mechanisms=PLAIN',
    `listener.name.sasl_plaintext.plain.sasl.jaas.config=${login}`,
    `log.dirs=${join(scratch.path, 'data')}`,
    'auto.create.topics.enable=false',
    'offsets.topic.replication.factor=1',
    'log.cleaner.dedupe.buffer.size=2097152',
    'num.network.threads=1',
    'num.io.threads=2',
    'broker.heartbeat.interval.ms=500',
  ];
  const server = await startServer(port, scratch, async () => {
    const file = join(scratch.path, 'server.properties');
    writeFileSync(file, `${settings.join('\n')}\n`, { mode: 0o600 });
    const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    await run('java', [...java, 'kafka.tools.StorageTool', 'format', clusterId, '-c', file]);
    const command = [...tether('KILL'), 'java', ...java, 'kafka.Kafka', file];
    // A broker opens its ports only once it is ready.
    return new ServerProcess('Kafka', command, { cwd: scratch.path }, () => isListening(port));
  });
  const sasl = { mechanism: 'PLAIN', username: 'walship', password } as const;
  return { ...server, brokers: [plain], secured: { brokers: [secured], sasl } };
}
