export type { HBaseProtocol } from './hbase-peer/protocol.js';
export type { DeadLogs, SourceHost } from './host.js';
export { isSameKey } from './lineage/place.js';
export { withRefill } from './lineage/refill.js';
export { adoptAsOriginal, readSender } from './lineage/sender-record.js';
export { readAllQueues, type StoredQueue } from './queues/stored-queue.js';
export { giveUpLogs, listPeers, peersWithLostLogs, restartReplication } from './recovery.js';
export { DEFAULT_REPLICATION_SETTINGS, type ReplicationSettings } from './settings.js';
export { ReplicationSource, type ReplicationSourceOptions } from './source.js';
