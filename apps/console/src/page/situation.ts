import type { Overview } from '../api.js';

export interface Situation {
  readonly overview: Overview;
  /** False while the overview's figures are old. */
  readonly isLive: boolean;
  readonly refresh: () => Promise<void>;
}
