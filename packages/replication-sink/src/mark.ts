/** Marks: what a target stores beside its data, so that the cluster can tell when either of the two has gone back. */
import { SinkError } from './sink-error.js';

const FORMAT = 1;

/** The values that a target has stored, by key. */
export type Marks = Readonly<Record<string, string>>;

/** What a write stores together with its changes. */
export interface Mark {
  /** At most 100 ASCII characters. No two writes under way have the same. */
  readonly key: string;
  /**
   * Takes what the target has under `key`, and gives what to store there instead. Throws if the target has gone back.
   * Call it once in each transaction. If that transaction then fails, the write must throw.
   */
  advance(stored: string | null | undefined): string;
  /** Keys that nothing needs any more. The target may delete them in the transaction that stores this mark. */
  readonly obsolete: readonly string[];
}

/** Everything in the peer's scope is being sent again, and what the target had before must go unless it comes again. */
export interface Refill {
  /** Set on a batch without changes, once everything has been sent. It may come more than once. */
  readonly isComplete: boolean;
  /** The cluster has lost data, so the target may hold the only copy of what does not come again. */
  readonly isAfterLoss: boolean;
  /** Whether the refill replaces what the target has of a family. The cluster may no longer have that table. */
  covers(table: string, family: string): boolean;
}

export interface MarkValue {
  readonly timeline: number;
  /** Rises with each value of one key. */
  readonly count: number;
  /** How far the writer's own log had got. */
  readonly log: { readonly server: string; readonly file: number; readonly offset: number };
}

export function decodeMark(stored: string): MarkValue {
  const [format, timeline, count, file, offset, server] = `${stored}`.split(' ');
  const numbers = [format, timeline, count, file, offset].map(Number);
  if (numbers[0] > FORMAT)
    throw new SinkError(`A mark has format ${format}, and this walship reads ${FORMAT}. Upgrade it.`);
  if (!server || !numbers.every(Number.isSafeInteger)) {
    throw new SinkError('The target gave a mark that walship did not write. Have the sink store each value unchanged.');
  }
  return { timeline: numbers[1], count: numbers[2], log: { server, file: numbers[3], offset: numbers[4] } };
}

/** How many values a key has had, going by the one that is stored. */
export function markCount(stored: string | null | undefined): number {
  return stored ? decodeMark(stored).count : 0;
}

/** The values of one key, for one write at a time. Each follows the one before, so a later write cannot hide a loss. */
export class MarkChain {
  readonly key: string;
  /** The count that the target has acknowledged. */
  acknowledged = 0;
  readonly #timeline: number;
  #issued = 0;

  constructor(key: string, timeline: number) {
    this.key = key;
    this.#timeline = timeline;
  }

  /** Resolves once `write` has, and then counts its mark as acknowledged. */
  async marking(
    log: MarkValue['log'],
    write: (mark: Mark) => unknown,
    obsolete: readonly string[] = [],
  ): Promise<void> {
    let last = this.acknowledged;
    const advance: Mark['advance'] = (stored) => {
      if (markCount(stored) < last) throw new SinkError('The target has lost a write that it had committed.');
      last = ++this.#issued;
      return [FORMAT, this.#timeline, last, log.file, log.offset, log.server].join(' ');
    };
    await write({ key: this.key, advance, obsolete });
    this.acknowledged = last;
  }
}
