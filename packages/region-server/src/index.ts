export { endDeadSessions, endDyingSessions, runningServers } from './dead-sessions.js';
export { awaitDeparture, oldServers, registeredServers } from './departures.js';
export { planRecovery, type RecoveryPlan, recordedClusterId } from './recovery/plan.js';
export { rebuildCoordinator } from './recovery/rebuild.js';
export { type Disk, RegionServer, type RegionServerOptions } from './region-server.js';
export type { Inbound, ReplicationHooks } from './replication-hooks.js';
export { defaultRegionServerSettings, type RegionServerSettings } from './settings.js';
export { damagedFolder, keepDamaged } from './state/damaged-folder.js';
export { compareLineage } from './state/lineage.js';
