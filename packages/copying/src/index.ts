export { accountOf } from './account.js';
export { Copier } from './copier.js';
export { intersect, type KeySet, subtract } from './key-set.js';
export { readRecords } from './records.js';
export type { Sifted } from './sink-gate.js';
export { announceCopy, sendBlock, storedRead, type TablePart } from './stored-edits.js';
