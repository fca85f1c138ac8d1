export type { Damage } from './damage/damage.js';
export type { CheckedFile } from './damage/integrity.js';
export type { Hole, Mend } from './damage/mend.js';
export type { Superseded } from './damage/mending-cursor.js';
export type { Refill } from './damage/refill.js';
export type { Disk } from './disk.js';
export { unopenableReason } from './file/unopened-file.js';
export { StoreHost, type StoreHostOptions } from './host.js';
export { Store, type StoreOptions, type StoreState } from './store.js';
