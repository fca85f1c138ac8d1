import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, scratchFolder } from './scratch.js';
import { tether } from './server-process.js';

/** TLS needs these parts of Netty, which Debian installs with ZooKeeper but leaves off its class path. */
const NETTY = ['netty-codec', 'netty-resolver', 'netty-transport-native-unix-common'];
const JARS = ['zookeeper', 'slf4j-simple', ...NETTY].map((name) => `/usr/share/java/${name}.jar`);
const JVM_OPTIONS = ['-Xmx128m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];
const START_MS_MAX = 120_000;
const ASK_STATUS = 'exec 3<>"/dev/tcp/$0/$1" && printf srvr >&3 && exec cat <&3';

export interface ApacheZooKeeperOptions {
  readonly nodes?: number;
  /** Sessions last from two ticks to ten minutes. */
  readonly tickMs?: number;
  /** How long a follower and its leader bear each other's silence. Default 2 s. */
  readonly syncLimitMs?: number;
  /** Each node's address. Default 127.0.0.1. */
  readonly hosts?: readonly string[];
  /** A PEM file with a key and its certificate. With it, `addresses` speak only TLS. */
  readonly keyStore?: string;
  /** Rewrites each command that must run where a node is, such as to put `ip netns exec NAME` before it. */
  readonly wrap?: (command: string[], index: number) => string[];
}

export interface ApacheZooKeeper extends AsyncDisposable {
  /** `host:port,host:port...` */
  readonly hosts: string;
  readonly addresses: readonly { host: string; port: number }[];
  /** The cluster key for the znode `parent`. */
  key(parent: string): string;
  /** The index of the node that leads, once one does. */
  leader(): Promise<number>;
  /** With SIGKILL. */
  kill(index: number): Promise<void>;
  /** Starts a node again on its data, killing it first if it runs. Waits until it serves, if enough nodes run. */
  restart(index: number): Promise<void>;
  close(): Promise<void>;
}

/** Starts Debian's Apache ZooKeeper on free ports and a scratch folder, and resolves once every node serves. */
export async function startApacheZooKeeper(options: ApacheZooKeeperOptions = {}): Promise<ApacheZooKeeper> {
  const { hosts, nodes = hosts?.length ?? 1, tickMs = 200, syncLimitMs = 2000, wrap = (command) => command } = options;
  if (!JARS.every((jar) => existsSync(jar))) {
    throw new Error('Apache ZooKeeper is not installed. Run: apt-get install --no-install-recommends zookeeper');
  }
  const distinctPorts = new Set<number>();
  while (distinctPorts.size < nodes * 4) distinctPorts.add(await freePort());
  const ports = [...distinctPorts];
  const addresses = ports.slice(0, nodes).map((port, index) => ({ host: hosts?.[index] ?? '127.0.0.1', port }));
  const ensemble = addresses.map(
    ({ host }, index) => `server.${index + 1}=${host}:${ports[nodes + index]}:${ports[2 * nodes + index]}`,
  );

  const scratch = scratchFolder();
  const members = addresses.map(({ host, port }, index) => {
    const folder = join(scratch.path, `node-${index}`);
    mkdirSync(folder);
    writeFileSync(join(folder, 'myid'), `${index + 1}\n`);
    // Status is asked for without TLS.
    const plainPort = options.keyStore ? ports[3 * nodes + index] : port;
    const tls = [
      `secureClientPort=${port}`,
      `secureClientPortAddress=${host}`,
      'serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory',
      `ssl.keyStore.location=${options.keyStore}`,
      'ssl.clientAuth=none',
    ];
    const settings = [
      `dataDir=${folder}`,
      `clientPort=${plainPort}`,
      `clientPortAddress=${host}`,
      `tickTime=${tickMs}`,
      `initLimit=${Math.ceil(10_000 / tickMs)}`,
      `syncLimit=${Math.ceil(syncLimitMs / tickMs)}`,
      'maxSessionTimeout=600000',
      'maxClientCnxns=0',
      'preAllocSize=1024',
      'admin.enableServer=false',
      ...(options.keyStore ? tls : []),
      ...(nodes > 1 ? ensemble : []),
    ];
    writeFileSync(join(folder, 'zoo.cfg'), `${settings.join('\n')}\n`);
    const main = `org.apache.zookeeper.server.${nodes > 1 ? 'quorum.QuorumPeerMain' : 'ZooKeeperServerMain'}`;
    const java = ['java', ...JVM_OPTIONS, '-cp', JARS.join(':'), main, join(folder, 'zoo.cfg')];
    return new Member(host, plainPort, [...tether('KILL'), ...java], (command) => wrap(command, index));
  });

  const hostList = addresses.map(({ host, port }) => `${host}:${port}`).join(',');
  const close = async (): Promise<void> => {
    await Promise.all(members.map((member) => member.kill()));
    scratch[Symbol.dispose]();
  };
  try {
    for (const member of members) member.start();
    await Promise.all(members.map((member) => member.serving()));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    hosts: hostList,
    addresses,
    key: (parent) => `${hostList}:${parent}`,
    leader: () =>
      waitFor('elect a leader', async () => {
        const modes = await Promise.all(members.map((member) => member.mode()));
        const index = modes.findIndex((mode) => mode === 'leader' || mode === 'standalone');
        return index < 0 ? undefined : index;
      }),
    kill: (index) => members[index].kill(),
    async restart(index) {
      await members[index].kill();
      members[index].start();
      if (members.filter((member) => member.isRunning).length > nodes / 2) await members[index].serving();
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

class Member {
  readonly #host: string;
  readonly #port: number;
  readonly #command: string[];
  readonly #wrap: (command: string[]) => string[];
  #process: ChildProcess | undefined;
  #exited: Promise<unknown> | undefined;
  #logTail = '';

  constructor(host: string, port: number, command: string[], wrap: (command: string[]) => string[]) {
    this.#host = host;
    this.#port = port;
    this.#command = command;
    this.#wrap = wrap;
  }

  get isRunning(): boolean {
    return this.#process !== undefined;
  }

  start(): void {
    const [program, ...args] = this.#wrap(this.#command);
    // Linux shares a busy CPU out by session, so each node gets its own.
    const child = spawn(program, args, { detached: true, stdio: ['pipe', 'ignore', 'pipe'] });
    const note = (output: unknown): void => {
      this.#logTail = `${this.#logTail}${output}`.slice(-4000);
    };
    child.stderr.on('data', note);
    this.#process = child;
    this.#exited = once(child, 'close')
      .catch(note)
      .finally(() => {
        this.#process = undefined;
      });
  }

  async kill(): Promise<void> {
    this.#process?.stdin?.destroy();
    await this.#exited;
  }

  /** `leader`, `follower` or `standalone`, while it serves. */
  async mode(): Promise<string | undefined> {
    if (!this.isRunning) return undefined;
    // Asked from where the node runs, since this process may have no route to it.
    const [program, ...args] = this.#wrap(['bash', '-c', ASK_STATUS, this.#host, `${this.#port}`]);
    const answer = await new Promise<string>((resolve) => {
      execFile(program, args, { timeout: 2000 }, (_, stdout) => resolve(stdout));
    });
    return /^Mode: (\w+)/m.exec(answer)?.[1];
  }

  async serving(): Promise<void> {
    await waitFor(`serve on port ${this.#port}`, () => {
      if (!this.isRunning) throw new Error(`Apache ZooKeeper exited while starting:\n${this.#logTail}`);
      return this.mode();
    });
  }
}

async function waitFor<T>(goal: string, probe: () => Promise<T | undefined>): Promise<T> {
  for (const deadlineMs = performance.now() + START_MS_MAX; performance.now() < deadlineMs; await sleep(250)) {
    const result = await probe();
    if (result !== undefined) return result;
  }
  throw new Error(`Apache ZooKeeper did not ${goal} within ${START_MS_MAX / 1000} s.`);
}
