import { type ErrorKind, WalshipError } from '@walship/base';

export interface BatchFailure {
  /** The mutation's position in the batch, or among all that a writer has accepted. */
  readonly index: number;
  /** Its `kind` tells whether this mutation may have been applied. */
  readonly error: WalshipError;
}

/** Some mutations failed, and all the others were applied. Its `code` is that of the first failure. */
export class BatchError extends WalshipError {
  override readonly name = 'BatchError';
  /** In order of `index`. */
  readonly failures: readonly BatchFailure[];

  constructor(failures: readonly BatchFailure[], total: number) {
    const sorted = failures.toSorted((a, b) => a.index - b.index);
    const [{ index, error }] = sorted;
    super(error.code, `${sorted.length} of ${total} mutations failed, the first at index ${index}: ${error.message}`, {
      kind: kindOf(sorted, total),
      details: error.details,
      cause: error,
    });
    this.failures = sorted;
  }
}

/** `retryable` promises that nothing was applied, which a batch that partly succeeded cannot say. */
function kindOf(failures: readonly BatchFailure[], total: number): ErrorKind {
  const kinds = new Set(failures.map(({ error }) => error.kind));
  const gravest = (['fatal', 'unknown', 'invalid'] as const).find((kind) => kinds.has(kind));
  return gravest ?? (failures.length === total ? 'retryable' : 'unknown');
}
