export type { PastLimits } from '@walship/wire-protocol';

/** A stretch of stamps in which a family had other limits. */
export interface Era {
  readonly untilMs: number;
  readonly versions: number;
  readonly minVersions: number;
  /** Cells of lower timestamps had expired by its end. */
  readonly unexpiredFrom: number;
}
