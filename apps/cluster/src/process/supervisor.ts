import { once } from 'node:events';
import { connect } from 'node:net';
import { codeOf, type Logger, oneLine, retry, SetupError } from '@walship/base';
import {
  type Address,
  type ClusterKey,
  formatClusterKey,
  isCoordError,
  isLoopback,
  type Login,
  Session,
} from '@walship/coord';
import { mayHostCoordinator } from '@walship/data-folder';
import { Child } from './child.js';

/** How long to wait for the coordinator of another `start`, which may have been launched at the same moment. */
const NEIGHBOUR_WAIT_MS = 3000;

export interface SupervisorOptions {
  /** Port 0 asks for an embedded coordinator on a free port. */
  readonly key: ClusterKey;
  readonly dataDir: string;
  readonly servers: number;
  /** Passed on to every `walship server`. */
  readonly serverArgs: readonly string[];
  /** Adds a `walship rest`, with the servers' arguments. */
  readonly hasGateway?: boolean;
  readonly coordinatorArgs?: readonly string[];
  /** The servers' address. A key that names it, or loopback, is this machine's to serve. */
  readonly ownHost?: string;
  /** For a coordinator that is running already. */
  readonly login?: Login;
  readonly logger: Logger;
}

/** One cluster as child processes: its region servers, and the embedded coordinator if the cluster needs it. */
export class Supervisor {
  readonly #options: SupervisorOptions;
  readonly #servers: Child[] = [];
  #coordinator: Child | undefined;
  #gateway: Child | undefined;
  #key: ClusterKey;

  constructor(options: SupervisorOptions) {
    this.#options = options;
    this.#key = options.key;
  }

  get key(): string {
    return formatClusterKey(this.#key);
  }

  /** Resolves to each server's HTTP URL, and then the gateway's, once all serve. If it rejects, nothing is left running. */
  async start(): Promise<string[]> {
    const { dataDir, servers, serverArgs, logger } = this.#options;
    for (let index = 0; index < servers; index++) {
      const options = ['--data', dataDir, '--port-offset', `${index}`, ...serverArgs];
      this.#servers.push(new Child(`server ${index + 1}`, () => ['server', '--cluster', this.key, ...options], logger));
    }
    try {
      // Unless the key has yet to get its port, the servers load while the coordinator starts.
      if (this.#key.hosts[0].port !== 0) for (const server of this.#servers) server.prepare();
      await this.#provideCoordinator();
      const details = await Promise.all(this.#servers.map((server) => server.start()));
      if (this.#options.hasGateway) {
        const args = ['rest', '--cluster', this.key, '--data', dataDir, ...serverArgs];
        this.#gateway = new Child('REST gateway', () => args, logger);
      }
      const [, gatewayUrl = []] = (await this.#gateway?.start()) ?? [];
      // Only now, so that a start that fails prints its one line and nothing else.
      for (const child of [this.#coordinator, ...this.#servers, this.#gateway]) child?.announce();
      return details.flatMap(([, , httpUrl]) => httpUrl ?? []).concat(gatewayUrl);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** The coordinator goes last, since a server needs it to hand its work over. */
  async stop(): Promise<void> {
    for (const child of [this.#coordinator, ...this.#servers]) child?.retire();
    await this.#gateway?.stop();
    await Promise.all(this.#servers.map((server) => server.stop()));
    await this.#coordinator?.stop();
  }

  async kill(): Promise<void> {
    await Promise.all([this.#gateway, ...this.#servers, this.#coordinator].map((child) => child?.kill()));
  }

  async #provideCoordinator(): Promise<void> {
    const { dataDir, ownHost } = this.#options;
    const [address] = this.#key.hosts;
    if (!isThisMachines(this.#key, ownHost)) return;
    if (!(await isListening(address))) {
      if (!(await mayHostCoordinator(dataDir, this.key))) {
        return this.#awaitCoordinator(`The data folder ${dataDir} uses a coordinator that it does not host`);
      }
      if (await this.#startCoordinator(address.host)) return;
    }
    try {
      await this.#awaitCoordinator(`Port ${address.port} is in use by something that does not answer as ZooKeeper`);
    } catch (error) {
      // The port may have been held by the coordinator of a killed `start`, on its way out.
      const isFreed = !(await isListening(address)) && (await mayHostCoordinator(dataDir));
      if (!isFreed || !(await this.#startCoordinator(address.host))) throw error;
    }
  }

  /** False if another process took the port first. */
  async #startCoordinator(host: string): Promise<boolean> {
    const { dataDir, coordinatorArgs = [], logger } = this.#options;
    const args = (): string[] => [
      'coordinator',
      '--data',
      dataDir,
      '--host',
      host,
      '--port',
      `${this.#key.hosts[0].port}`,
      ...coordinatorArgs,
    ];
    this.#coordinator = new Child('coordinator', args, logger);
    try {
      const [, address] = await this.#coordinator.start();
      this.#key = { ...this.#key, hosts: [{ host, port: Number(address.split(':').at(-1)) }] };
      return true;
    } catch (error) {
      if (codeOf(error) !== 'PORT_IN_USE') throw error;
      this.#coordinator = undefined;
      return false;
    }
  }

  async #awaitCoordinator(context: string): Promise<void> {
    const deadlineMs = performance.now() + NEIGHBOUR_WAIT_MS;
    const when = (error: unknown): boolean => isCoordError(error, 'UNREACHABLE') && performance.now() < deadlineMs;
    const options = { connectTimeoutMs: NEIGHBOUR_WAIT_MS, login: () => this.#options.login };
    try {
      const session = await retry(() => Session.open(this.#key, options), { when });
      await session.close();
    } catch (error) {
      if (isCoordError(error, 'UNAUTHENTICATED', 'UNTRUSTED_CERTIFICATE')) throw error;
      throw new SetupError('NO_COORDINATOR', `${context}. ${oneLine(error)}`);
    }
  }
}

/** Whether the embedded coordinator may serve a key here. */
export function isThisMachines({ hosts }: ClusterKey, ownHost: string | undefined): boolean {
  return hosts.length === 1 && (isLoopback(hosts[0].host) || hosts[0].host === ownHost);
}

export async function isListening({ host, port }: Address): Promise<boolean> {
  if (port === 0) return false;
  const socket = connect(port, host);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
