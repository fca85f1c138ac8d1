/** The limits that a family had before an alter. What they hid stays hidden, whatever the next ones are. */
export interface PastLimits {
  readonly family: string;
  readonly versions: number;
  readonly minVersions: number;
  readonly ttlSeconds: number;
  /** They apply to the edits stamped up to this millisecond. */
  readonly untilMs: number;
  /** That moment by the wall clock, against which cells expire. Stamps can run ahead of it. */
  readonly wallMs: number;
}

/** A stretch of stamps in which a family had other limits. */
export interface Era {
  readonly untilMs: number;
  readonly versions: number;
  readonly minVersions: number;
  /** Cells of lower timestamps had expired by its end. */
  readonly unexpiredFrom: number;
}
