import { join } from 'node:path';
import type { ApacheZooKeeper } from '@walship/testkit';
import { Testbed } from '../testbed.js';
import { TABLE, VERSIONS } from './cluster-user.js';
import type { Host } from './host.js';
import { LANES } from './load.js';
import { shareMooseFs } from './moosefs.js';
import { Network } from './network.js';
import { type RemoteService, startRemote } from './remote.js';
import { ServerHost } from './server-host.js';

export const PEER = '1';
export const SESSION_MS = 4000;
/** Small, so that every test has rolls, flushes and compactions. A log file outgrows its first stretch of zeros. */
const SETTINGS = {
  'zookeeper.session.timeout': SESSION_MS,
  'walship.wal.roll.size': 320 * 1024,
  'hbase.hregion.memstore.flush.size': 128 * 1024,
  'hbase.regionserver.maxlogs': 3,
};

export type Storage = 'shared folder' | 'MooseFS';

export interface ClientHost {
  readonly host: Host;
  readonly user: RemoteService<'ClusterUser'>;
}

/** Three ZooKeeper nodes, three region servers, two clients and a peer cluster, each on a host of its own. */
export class Deployment {
  readonly bed = new Testbed();
  network!: Network;
  zookeeper!: ApacheZooKeeper;
  zookeeperHosts: Host[] = [];
  servers: ServerHost[] = [];
  /** Runs MooseFS, if that is the storage. */
  filer!: Host;
  /** Stays with the majority. */
  client!: ClientHost;
  /** Stays with whichever server is cut off, and so goes on asking it. */
  witness!: ClientHost;
  /** The peer cluster's coordinator and server, and a client of it. */
  peer!: ClientHost;

  /** The same path on every server's host. */
  get sharedDir(): string {
    return this.bed.path('shared');
  }

  get dataDir(): string {
    return this.bed.path('shared', 'source');
  }

  async start(storage: Storage): Promise<void> {
    this.network = await Network.create();
    const add = (...names: string[]): Promise<Host[]> => Promise.all(names.map((name) => this.network.addHost(name)));
    this.zookeeperHosts = await add('zk1', 'zk2', 'zk3');
    const serverHosts = await add('rs1', 'rs2', 'rs3');
    const [client, witness, peer, filer] = await add('client', 'witness', 'peer', 'filer');
    this.filer = filer;
    await Promise.all([this.#secure('source', [...this.zookeeperHosts, ...serverHosts]), this.#secure('peer', [peer])]);
    const started = await Promise.allSettled([
      this.#startPeer(peer),
      this.#startZooKeeper(),
      storage === 'MooseFS' && shareMooseFs(filer, this.bed.path('moosefs'), serverHosts, this.sharedDir),
    ]);
    for (const each of started) if (each.status === 'rejected') throw each.reason;

    const key = this.zookeeper.key('/hbase');
    this.client = { host: client, user: startRemote(client, 'ClusterUser', key, this.#security('source')) };
    this.witness = { host: witness, user: startRemote(witness, 'ClusterUser', key, this.#security('source')) };
    const settings = { ...SETTINGS, 'walship.security.dir': this.#security('source') };
    const source = await this.bed.cluster(key, { servers: 0, dataDir: this.dataDir, settings });
    this.servers = serverHosts.map((host) => new ServerHost(host, source));
    await Promise.all(this.servers.map((server) => server.running()));
    for (const { user } of [this.client, this.peer]) {
      await user.admin(
        'createTable',
        TABLE,
        { f: { replicationScope: 1, versions: VERSIONS } },
        { splits: LANES.slice(1) },
      );
    }
    await this.client.user.admin('addPeer', PEER, { clusterKey: peerKey(peer) });
  }

  logs(): string {
    const hosts = this.network.hosts.filter(({ log }) => log).map(({ name, log }) => `--- ${name}\n${log}`);
    return [...hosts, this.bed.logs()].join('\n');
  }

  async close(): Promise<void> {
    for (const server of this.servers) server.close();
    // Together: a server that waits on its mount cannot die before the mount does.
    await Promise.all([this.network?.close(), this.bed.close()]);
  }

  /** Apart from the shared folder, since ZooKeeper and the clients do not mount that. */
  #security(cluster: 'source' | 'peer'): string {
    return this.bed.path(cluster, 'security');
  }

  #secure(cluster: 'source' | 'peer', hosts: readonly Host[]): Promise<void> {
    return this.#run(cluster, 'security', 'init', ...hosts.flatMap(({ address }) => ['--host', address]));
  }

  async #run(cluster: 'source' | 'peer', ...args: string[]): Promise<void> {
    const { code, stderr } = await this.bed.run([...args, '--data', this.bed.path(cluster)]);
    if (code !== 0) throw new Error(stderr);
  }

  async #startZooKeeper(): Promise<void> {
    this.zookeeper = await this.bed.zookeeper({
      hosts: this.zookeeperHosts.map(({ address }) => address),
      wrap: (command, index) => [...this.zookeeperHosts[index].prefix, ...command],
      keyStore: join(this.#security('source'), 'server.pem'),
      tickMs: 500,
      // A follower that is cut off from its leader goes on answering for well over a session.
      syncLimitMs: 3 * SESSION_MS,
    });
  }

  async #startPeer(host: Host): Promise<void> {
    const { prefix, address } = host;
    const [key, dataDir] = [peerKey(host), this.bed.path('peer')];
    await this.#run('peer', 'credential', 'add', 'source', '--role', 'replicate');
    await this.#run('source', 'credential', 'install', 'source.credential', '--peer', key);
    await this.bed.launch(['coordinator', '--data', dataDir, '--host', address], { prefix }).ready();
    await this.bed.cluster(key, { prefix, dataDir, settings: { 'hbase.regionserver.hostname': address } });
    this.peer = { host, user: startRemote(host, 'ClusterUser', key, this.#security('peer')) };
  }
}

function peerKey({ address }: Host): string {
  return `${address}:2181:/backup`;
}
