const BATCHES_MIN = 4;
/** Fewer than this queueing at the peer, and it may run dry. */
const QUEUED_MIN = 3;

/**
 * How many batches to have in flight: those that a long link needs on their way, and a few that queue at the peer.
 * More would only lengthen that queue. As in TCP Vegas, whatever a batch takes beyond the quickest answer is queueing.
 */
export class Width {
  batches = BATCHES_MIN;
  #quickestMs = Number.POSITIVE_INFINITY;

  /** `inFlight` counts the batch and those that were unanswered when it left. */
  noteAnswer(tookMs: number, inFlight: number): void {
    // A lone batch shows the link as it is now, which may be longer than it was.
    this.#quickestMs = inFlight === 1 ? tookMs : Math.min(this.#quickestMs, tookMs);
    const queued = inFlight * (1 - this.#quickestMs / tookMs);
    // Not the whole width, since a batch that is being read has a place too.
    const isUsed = inFlight >= this.batches - 1;
    if (queued < QUEUED_MIN && isUsed) this.batches++;
    else if (queued > QUEUED_MIN + 1) this.batches = Math.max(BATCHES_MIN, this.batches - 1);
  }
}
