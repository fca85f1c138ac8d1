import { editEnd, hashBytes, rowLength, rowStart } from '@walship/cells';
import type { EditRecord } from '@walship/wire-protocol';

/** The rows of a batch, hashed only if another batch is under way. A collision only makes one of them wait. */
export class Rows {
  readonly #records: readonly EditRecord[];
  #hashes: Set<number> | undefined;

  constructor(records: readonly EditRecord[]) {
    this.#records = records;
  }

  overlaps(other: Rows): boolean {
    const theirs = other.#hashed();
    for (const hash of this.#hashed()) if (theirs.has(hash)) return true;
    return false;
  }

  #hashed(): Set<number> {
    if (this.#hashes) return this.#hashes;
    this.#hashes = new Set();
    for (const { table, block } of this.#records) {
      const tableHash = hashBytes(Buffer.from(table), 0, table.length);
      for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) {
        this.#hashes.add(tableHash ^ hashBytes(block, rowStart(edit), rowLength(block, edit)));
      }
    }
    return this.#hashes;
  }
}

interface Turn {
  readonly rows: Rows;
  readonly done: Promise<void>;
}

/** By the signal of a cursor's attempt. A failed turn stays, so that nothing that it held back can go before its retry. */
const attempts = new WeakMap<AbortSignal, Set<Turn>>();

/** Delivers a cursor's batch after its earlier ones that share a row with it, and not at all if one of those fails. */
export async function inRowOrder(
  records: readonly EditRecord[],
  attempt: AbortSignal,
  deliver: () => Promise<void>,
): Promise<void> {
  const turns = attempts.get(attempt) ?? new Set();
  attempts.set(attempt, turns);
  const rows = new Rows(records);
  const earlier = [...turns].filter((turn) => turn.rows.overlaps(rows)).map(({ done }) => done);
  const turn = { rows, done: earlier.length > 0 ? Promise.all(earlier).then(deliver) : deliver() };
  turns.add(turn);
  await turn.done;
  turns.delete(turn);
}
