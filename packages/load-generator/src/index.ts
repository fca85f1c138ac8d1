export {
  arrival,
  BATCH_ROWS,
  BATCHES_IN_FLIGHT,
  CALLS_IN_FLIGHT,
  count,
  gets,
  inFlight,
  lags,
  load,
  mark,
  type ProbedTable,
} from './driver.js';
export { COLUMN, FAMILY, type Put, PutRing, SPLITS } from './rows.js';
export { securePair } from './secured.js';
export { peakMb, walshipPair } from './walship-pair.js';
export { type Figures, type Pair, runsFor, WORKLOADS, type Workload, Workloads } from './workloads.js';
