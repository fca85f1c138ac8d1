import type { Families, Mutation } from '@walship/client';
import { Random } from '@walship/testkit';

/** `all` never fills, so HBase may delete its versions without uncovering trimmed ones. */
export const MIX_FAMILIES = {
  all: { versions: 1000, replicationScope: 1 },
  few: { versions: 3, replicationScope: 1 },
  one: { versions: 1, replicationScope: 1 },
} as const satisfies Families;

export interface MixOptions {
  readonly seed: number;
  readonly rows: number;
  /** Its own columns and timestamps, so that two writers never write one cell at one timestamp. */
  readonly side: 0 | 1;
  /** Adds what only walship can be held to: hot rows, deletes that uncover, and a delete and put in one. */
  readonly isSoleWalshipWriter?: boolean;
}

/** Seeded puts, deletes, increments and multi-version writes. */
export class Mix {
  readonly #options: MixOptions;
  readonly #random: Random;
  #count = 0;
  /** By row, the timestamps given so far, which rise. */
  readonly #dated = new Map<string, number[]>();

  constructor(options: MixOptions) {
    this.#options = options;
    this.#random = new Random(options.seed);
  }

  round(size: number): Mutation[] {
    const { rows, isSoleWalshipWriter } = this.#options;
    const random = this.#random;
    const first = random.below(rows);
    return Array.from({ length: size }, (_, index) => {
      const row = isSoleWalshipWriter && random.chance(0.3) ? random.below(20) : (first + index) % rows;
      this.#count++;
      return random.chance(0.3) ? this.#withOwnTimestamp(`dated${row}`) : this.#withServerTimestamp(`row${row}`);
    });
  }

  #withServerTimestamp(row: string): Mutation {
    const random = this.#random;
    const { side, isSoleWalshipWriter } = this.#options;
    const family = random.pick(['one', 'few']);
    const column = `${family}:${random.pick(['a', 'b'])}${side}`;
    const put = { [column]: `v${this.#count}`, [`few:c${side}`]: `w${this.#count}` };
    const kind = random.below(isSoleWalshipWriter ? 24 : 20);
    if (kind < 13) return { row, put };
    if (kind < 17) return { row, increment: { [`one:n${side}`]: 1 + random.below(9) } };
    if (kind < 19) return { row, delete: [random.pick([column, family])] };
    if (kind < 20) return { row, delete: Object.keys(MIX_FAMILIES) };
    if (kind < 23) return { row, delete: [column], version: 'latest' };
    return { row, delete: random.chance(0.5) ? true : [column], put };
  }

  #withOwnTimestamp(row: string): Mutation {
    const random = this.#random;
    const { side, isSoleWalshipWriter } = this.#options;
    const family = isSoleWalshipWriter ? random.pick(['all', 'few', 'one']) : 'all';
    const column = `${family}:${random.pick(['a', 'b'])}${side}`;
    const earlier = this.#dated.get(row) ?? [];
    const kind = earlier.length > 0 ? random.below(10) : 0;
    if (kind < 7) {
      const timestamp = 2 * this.#count + side;
      this.#dated.set(row, [...earlier.slice(-4), timestamp]);
      return { row, put: { [column]: `v${this.#count}`, [`${family}:c${side}`]: `w${this.#count}` }, timestamp };
    }
    const timestamp = random.pick(earlier);
    if (kind < 9) return { row, delete: [random.pick([column, family])], version: timestamp };
    return { row, delete: [column], timestamp };
  }
}
