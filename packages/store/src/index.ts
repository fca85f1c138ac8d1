export type { Disk } from './disk.js';
export { StoreHost, type StoreHostOptions } from './host.js';
export type { PastLimits } from './row/past-limits.js';
export { Store, type StoreOptions, type StoreState } from './store.js';
