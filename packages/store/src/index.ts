export type { Disk } from './disk.js';
export { StoreHost, type StoreHostOptions } from './host.js';
export { Store, type StoreOptions, type StoreState } from './store.js';
