export { SetupError, type SetupErrorCode } from '@walship/base';
export { type Config, defineConfig } from './config/config-module.js';
export type { Settings } from './config/settings.js';
export type { RunningServer } from './server.js';
export { type AddServerOptions, type ClusterOptions, type LocalCluster, startCluster } from './start-cluster.js';
