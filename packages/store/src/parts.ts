import type { Contents } from './contents.js';
import type { StoreHost } from './host.js';
import type { StoreOptions } from './options.js';
import type { Reader } from './read/reader.js';

/** What one store's flusher, compactor and file set share. */
export interface StoreParts {
  readonly host: StoreHost;
  readonly options: Required<StoreOptions>;
  readonly contents: Contents;
  readonly reader: Reader;
}
