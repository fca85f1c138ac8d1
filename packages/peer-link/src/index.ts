export { PeerLink, PROBE_BYTES } from './link.js';
export { logSchemas, noticeFor, retellTables, type SinkRecord } from './notices.js';
export { readInRowOrder } from './ordered-reader.js';
export { inRowOrder, Rows } from './row-turns.js';
export type { Place } from './send-window.js';
export type { CursorReader, Pace, ReaderRoute, Target } from './target.js';
