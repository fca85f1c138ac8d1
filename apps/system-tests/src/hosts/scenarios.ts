import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import type { ServerProcess } from '../process-cluster.js';
import { Deployment, PEER, SESSION_MS, type Storage } from './deployment.js';
import { MOOSEFS, NAMESPACES, requires } from './requirements.js';
import { PATIENCE, Trials } from './trials.js';

const TIMEOUT_MS = 150_000;

/** Declares one kind of storage's tests, which share a deployment. Those that lean on the filesystem run on MooseFS. */
export function testAcrossHosts(storage: Storage): void {
  let site: Deployment;
  let trials: Trials;
  if (requires(NAMESPACES, ...(storage === 'MooseFS' ? [MOOSEFS] : []))) {
    beforeAll(async () => {
      site = new Deployment();
      trials = new Trials(site);
      await site.start(storage).catch((error) => {
        console.error(site.logs());
        throw error;
      });
    }, TIMEOUT_MS);
    beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(site.logs())));
    afterAll(() => site.close());
  }
  const trial = (name: string, fault: () => Promise<void>): void => test(name, () => trials.run(fault), TIMEOUT_MS);
  const [onMooseFs, onFolder] = storage === 'MooseFS' ? [trial, () => {}] : [() => {}, trial];

  async function healAndSeeExit(process: ServerProcess): Promise<void> {
    await site.network.heal();
    await expect.poll(() => process.isRunning, PATIENCE).toBe(false);
    expect((await process.exited).code).toBe(1);
  }

  onMooseFs('a server that is cut off from ZooKeeper, but not from clients, stops answering them', async () => {
    const { server, process } = await trials.victim('other');
    // Without ZooKeeper, the witness does not learn that the server is gone.
    await site.network.cut([server.host, site.witness.host], site.zookeeperHosts);
    await trials.takenOver(process);
    await healAndSeeExit(process);
  });

  onMooseFs('the master is cut off from everything, and replaced', async () => {
    const { server, process } = await trials.victim('master');
    await site.network.cut([server.host], site.network.except(server.host));
    await trials.sessionEnded(process);
    // If the cut came in the middle of a write, MooseFS keeps the log locked until that ends, or for two minutes.
    await site.network.mend([server.host], [site.filer]);
    await trials.takenOver(process);
    await healAndSeeExit(process);
  });

  onMooseFs('a server that is cut off from its storage alone gives up its regions', async () => {
    const [server] = site.servers;
    const process = await server.restart({ settings: { 'hbase.regionserver.wal.sync.timeout': SESSION_MS } });
    await trials.loadUp(process);
    await site.network.cut([server.host], [site.filer]);
    await trials.sessionEnded(process);
    await healAndSeeExit(process);
  });

  onFolder('a server that is cut off with its ZooKeeper follower does not take its pings for a lease', async () => {
    const { zookeeper, zookeeperHosts, network, witness, client, servers } = site;
    const follower = ((await zookeeper.leader()) + 1) % zookeeperHosts.length;
    const { host, port } = zookeeper.addresses[follower];
    const [server] = servers;
    // A follower answers nothing behind a write that it cannot commit. So no offset, roll or flush may make one.
    const settings = { 'walship.wal.roll.size': 1 << 26, 'hbase.hregion.memstore.flush.size': 1 << 26 };
    const process = await server.restart({ key: `${host}:${port}:/hbase`, settings });
    await client.user.admin('disablePeer', PEER);
    await trials.loadUp(process);
    // The server keeps its storage, so nothing but the lease stands in its way.
    const others = servers.slice(1).map((each) => each.host);
    await network.cut(
      [server.host, zookeeperHosts[follower], witness.host],
      [...zookeeperHosts.toSpliced(follower, 1), ...others, client.host],
    );
    await trials.sessionEnded(process).finally(() => client.user.admin('enablePeer', PEER));
    await trials.takenOver(process);
    await healAndSeeExit(process);
  });

  onFolder('a server that is frozen past its session adds nothing when it wakes', async () => {
    const { process } = await trials.victim('other');
    // The witness's requests wait in the server's socket, and it will hear the answers.
    await site.network.cut([site.witness.host], site.zookeeperHosts);
    process.freeze();
    await trials.takenOver(process).finally(() => process.thaw());
    await healAndSeeExit(process);
  });

  onFolder('writes go on while the link to the peer is cut, and reach it afterwards, through a failover', async () => {
    const { network, peer, client, witness } = site;
    await network.cut([peer.host], network.except(peer.host));
    const { process } = await trials.victim('other');
    await process.kill();
    await trials.progress(client, witness);
    await expect.poll(() => client.user.peer(), PATIENCE).toMatchObject({ id: PEER, error: expect.any(String) });
    expect((await client.user.peer()).lagMs).toBeGreaterThan(0);
  });

  onMooseFs('every server is restarted in turn', async () => {
    for (const server of site.servers) {
      const { exited } = await server.running();
      await server.restart();
      expect((await exited).code).toBe(0);
      await trials.progress(site.client, site.witness);
    }
  });

  // Last, since it leaves the ensemble with no node to spare.
  trial('the ZooKeeper leader is lost', async () => {
    const { zookeeper } = site;
    const leader = await zookeeper.leader();
    await zookeeper.kill(leader);
    expect(await zookeeper.leader()).not.toBe(leader);
  });
}
