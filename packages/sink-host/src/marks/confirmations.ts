import type { LogPosition } from '@walship/wal';
import type { MarkKeeper } from './keeper.js';

const GOALS_MAX = 64;

/**
 * The checks that end waits for replication, by the place in the log that each wait is for. A wait comes as many short
 * calls, which share one check, since a slow target may take longer than any of them.
 */
export class Confirmations {
  readonly #keeper: MarkKeeper;
  readonly #byGoal = new Map<string, Promise<boolean>>();

  constructor(keeper: MarkKeeper) {
    this.#keeper = keeper;
  }

  /** A wait begins, so a check that was made for an earlier one says nothing. */
  begin(goal: LogPosition): void {
    this.#byGoal.delete(keyOf(goal));
  }

  /** Whether the target is whole. After false, ask again. */
  confirm(goal: LogPosition): Promise<boolean> {
    const key = keyOf(goal);
    const known = this.#byGoal.get(key);
    if (known && this.#keeper.lagMs === 0) return known;
    const confirmed = this.#keeper.confirm().then((isWhole) => {
      if (!isWhole) this.#byGoal.delete(key);
      return isWhole;
    });
    if (this.#byGoal.size >= GOALS_MAX) this.#byGoal.delete(this.#byGoal.keys().next().value as string);
    this.#byGoal.set(key, confirmed);
    return confirmed;
  }
}

function keyOf({ file, offset }: LogPosition): string {
  return `${file} ${offset}`;
}
