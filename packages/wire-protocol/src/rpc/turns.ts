/** After this much work on requests, timers and other sockets are seen to: the coordinator's, above all. */
const TURN_MS = 25;
const CONTESTED_SLICE_MS = 1;

/** Shares the event loop among connections, and keeps them all from holding it. */
export class Turns {
  #spentMs = 0;
  /** Those that have not been cut short go first, so a caller of a few requests does not queue behind a flood. */
  readonly #fresh = new Set<() => void>();
  readonly #cutShort = new Set<() => void>();
  #isScheduled = false;

  get mustWait(): boolean {
    return this.#isScheduled || this.#spentMs >= TURN_MS;
  }

  /** How long one connection may go on starting calls. */
  get sliceMs(): number {
    return this.#isContested ? CONTESTED_SLICE_MS : TURN_MS;
  }

  spend(ms: number): void {
    this.#spentMs += ms;
  }

  wait(serve: () => void, wasCutShort: boolean): void {
    if (!this.#cutShort.has(serve)) (wasCutShort ? this.#cutShort : this.#fresh).add(serve);
    this.#schedule();
  }

  get #isContested(): boolean {
    return this.#fresh.size + this.#cutShort.size > 0;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      for (const queue of [this.#fresh, this.#cutShort]) {
        this.#spentMs = 0;
        for (const serve of queue) {
          if (this.#spentMs >= TURN_MS / 2) break;
          queue.delete(serve);
          serve();
        }
      }
      this.#spentMs = 0;
      this.#isScheduled = false;
      if (this.#isContested) this.#schedule();
    });
  }
}
