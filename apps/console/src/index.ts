export type * from './api.js';

/** Holds the built page: `index.html` and the files that it names. */
export const PAGE_FOLDER: URL = new URL('../dist/page/', import.meta.url);
