import { isWalshipError, messageOf, WalshipError } from '@walship/base';

/** Why a caller stopped waiting. */
export interface Interruption {
  readonly code: 'TIMEOUT' | 'ABORTED' | 'CLOSED';
  /** The start of a sentence, such as "Timed out after 50 ms". */
  readonly summary: string;
  readonly cause?: unknown;
}

/** Work that is tried until it succeeds. It keeps what a failure must tell: what held it up, and if it took effect. */
export class RetryingCall {
  waitingFor = 'its turn';
  lastError: WalshipError | undefined;
  /** How many requests that change something are unanswered. */
  changesInFlight = 0;
  /** Whether such a request was sent and its answer lost. */
  lostAnswer = false;
  #isAbandoned = false;

  /** Whether anybody still waits for it. */
  get isWanted(): boolean {
    return !this.#isAbandoned;
  }

  get mayHaveApplied(): boolean {
    return this.lostAnswer || this.changesInFlight > 0;
  }

  abandon(): void {
    this.#isAbandoned = true;
  }

  /** `error` as the caller should see it: the last attempt cannot speak for an earlier one whose answer was lost. */
  failure(error: unknown): WalshipError {
    const known = toWalshipError(error);
    if (!this.lostAnswer || known.kind === 'unknown' || known.kind === 'fatal') return known;
    const message = `${known.message} An earlier attempt got no answer, and may have been applied.`;
    return new WalshipError(known.code, message, { kind: 'unknown', details: known.details, cause: known });
  }

  interrupted({ code, summary, cause }: Interruption): WalshipError {
    const outcome = this.mayHaveApplied ? 'It may have been applied.' : 'It is safe to retry.';
    const last = this.lastError ? ` Last error: ${this.lastError.message}` : '';
    return new WalshipError(code, `${summary} waiting for ${this.waitingFor}. ${outcome}${last}`, {
      kind: this.mayHaveApplied ? 'unknown' : 'retryable',
      cause: cause ?? this.lastError,
    });
  }
}

export function toWalshipError(error: unknown): WalshipError {
  return isWalshipError(error) ? error : new WalshipError('INTERNAL', messageOf(error), { cause: error });
}
