/** Runs work one piece at a time, in the order given. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    // The caller hears of a failure. The next turn only waits for the end.
    this.#last = done.catch(() => {});
    return done;
  }
}
