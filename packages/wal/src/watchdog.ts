const CHECKS_PER_TIMEOUT = 8;

/** Calls `onStuck` once a step has taken `timeoutMs`, as on a mount whose server is out of reach. */
export class Watchdog {
  readonly #timeoutMs: number;
  readonly #onStuck: () => void;
  /** It outlasts a step, since starting one for each write would cost more than the write. */
  #timer: NodeJS.Timeout | undefined;
  #isWatching = false;
  #checks = 0;

  constructor(timeoutMs: number, onStuck: () => void) {
    this.#timeoutMs = timeoutMs;
    this.#onStuck = onStuck;
  }

  /** A step begins. */
  watch(): void {
    this.#isWatching = true;
    this.#checks = 0;
    this.#timer ??= setInterval(() => this.#check(), this.#timeoutMs / CHECKS_PER_TIMEOUT).unref();
  }

  rest(): void {
    this.#isWatching = false;
  }

  // Checks are counted, not timed, so that a pause of this process is not blamed on the disk.
  #check(): void {
    if (this.#isWatching && ++this.#checks <= CHECKS_PER_TIMEOUT) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    if (this.#isWatching) this.#onStuck();
  }
}
