export { refillSources } from './damage/sources.js';
export { Reviewer } from './peer/reviewer.js';
