import assert from 'node:assert';
import type { Database } from '@walship/client';
import { scratchFolder } from '@walship/testkit';
import { describeHorizon } from '@walship/wire-protocol';
import { type LocalCluster, startCluster } from 'walship';

/** How V8 and Node word a slip of the program's, which may come wrapped in an error of the product's own. */
const SLIP =
  /Cannot (read|convert|destructure|use 'in')|is not (a function|iterable)|Do not know how|Received |Invalid (time|array|string)|call stack/;
/** Of what the cases have made, so much is left for the restart to read. */
const LEFT_MAX = 4;

/** Names a table, and a peer that gets only that table. No case touches the peer or the table's schema. */
export const KEPT = 'kept';
/** The cases may do as they like with this table, this namespace and this peer, which is a sink. */
export const OWN = 'own';

export function assertNoSlip(message: string): void {
  assert.doesNotMatch(message.slice(0, 2000), SLIP);
}

/** A cluster to send requests to, and the only other one that it may dial. */
export class LinkedClusters {
  readonly #folder = scratchFolder();
  readonly #troubles: unknown[] = [];
  peer!: LocalCluster;
  source!: LocalCluster;
  db!: Database;

  static async start(): Promise<LinkedClusters> {
    const clusters = new LinkedClusters();
    clusters.peer = await startCluster({ settings: { 'hbase.regionserver.info.port': -1 } });
    await clusters.#startSource();
    const { admin } = clusters.db;
    await admin.createTable(KEPT, { f: {} });
    await admin.addPeer(KEPT, { clusterKey: clusters.peer.key, tableCfs: { [KEPT]: [] } });
    await admin.enableTableReplication(KEPT);
    await clusters.tidy();
    return clusters;
  }

  /** Throws if a server has stopped, or has logged a slip. */
  assertCalm(): void {
    assert.deepEqual(this.#troubles.splice(0), []);
  }

  /** Reads all that a case may have stored, puts back what the next ones need, and keeps the cluster small. */
  async tidy(): Promise<void> {
    const { admin } = this.db;
    const surplus = <T>(all: readonly T[]): T[] => all.slice(LEFT_MAX);
    const isMade = (name: string): boolean => ![KEPT, OWN, 'default', 'hbase'].includes(name);

    const tables = await admin.listTables();
    for (const { name, enabled } of surplus(tables.filter(({ name }) => isMade(name)))) {
      if (enabled) await admin.disableTable(name);
      await admin.dropTable(name);
    }
    const own = tables.find(({ name }) => name === OWN);
    if (!own) await admin.createTable(OWN, { f: { replicationScope: 1 }, g: {} });
    else if (!own.enabled) await admin.enableTable(OWN);
    else if (own.readOnly) await admin.alterTable(OWN, { readOnly: false });

    const namespaces = (await admin.listNamespaces()).map(({ name }) => name);
    for (const name of surplus(namespaces.filter(isMade))) await admin.dropNamespace(name);
    if (!namespaces.includes(OWN)) await admin.createNamespace(OWN);

    const peers = await admin.listPeers();
    for (const { identity, clusterKey, sink } of peers) {
      assert(typeof identity === 'string' && (clusterKey === this.peer.key || sink === OWN), 'A bad peer is stored.');
    }
    assert.equal(new Set(peers.map(({ identity }) => identity)).size, peers.length, 'Two peers have one identity.');
    for (const { id } of surplus(peers.filter(({ id }) => isMade(id)))) await admin.removePeer(id);
    if (!peers.some(({ id }) => id === OWN)) await admin.addPeer(OWN, { sink: OWN });

    const { horizon, servers } = await admin.replicationStatus();
    describeHorizon(horizon);
    for (const { sink } of servers) assert(Number.isFinite(sink?.ageOfLastAppliedMs), 'The status has no age.');
  }

  /** Whatever was stored, the cluster must start on it, show it and replicate. */
  async close(): Promise<void> {
    await this.source.servers[0].crash();
    await this.source.close();
    await this.#startSource();
    await this.tidy();
    const { servers, unreachable } = await this.db.admin.status();
    assert.deepEqual([...unreachable, ...servers.flatMap(({ problems }) => problems)], []);
    await this.db.table(KEPT).put('last', { 'f:q': 'arrived' });
    await this.db.admin.waitForReplication(KEPT, { timeoutMs: 20_000 });
    assert.equal((await (await this.peer.connect()).table(KEPT).get('last'))?.text('f:q'), 'arrived');
    this.assertCalm();
    await this.source.close();
    await this.peer.close();
    this.#folder[Symbol.dispose]();
  }

  async #startSource(): Promise<void> {
    const hear = (_fields: object, message: string): unknown => SLIP.test(message) && this.#troubles.push(message);
    this.source = await startCluster({
      dataDir: this.#folder.path,
      // Edits that are stamped far ahead wait for so long.
      settings: { 'replication.sink.client.ops.timeout': 100, 'hbase.regionserver.info.port': -1 },
      sinks: { [OWN]: { write() {} } },
      logger: { info() {}, warn: hear, error: hear },
      onFatal: (error) => this.#troubles.push(error),
    });
    this.db = await this.source.connect();
  }
}
