export { type EditOptions, printEdits } from './edits.js';
export { findHolders } from './holders.js';
