/** Each row's value, by `rowId`. */
export type Values = ReadonlyMap<string, string>;

/** Leave to have lost the writes of some rows that were acknowledged in a span of time. */
export interface Excuse {
  readonly sinceMs: number;
  readonly untilMs: number;
  covers(table: string, row: string): boolean;
}

interface Write {
  /** Undefined for a delete. */
  readonly value: string | undefined;
  readonly atMs: number;
}

export function rowId(table: string, row: string): string {
  return `${table} ${row}`;
}

/** Every write that one cluster has acknowledged to its clients. */
export class Acknowledged {
  readonly #rows = new Map<string, Write[]>();
  #excuses: Excuse[] = [];

  note(table: string, row: string, value: string | undefined): void {
    this.#add(rowId(table, row), value);
  }

  noteDrop(table: string): void {
    for (const id of this.#rows.keys()) if (id.startsWith(rowId(table, ''))) this.#add(id, undefined);
  }

  /** It holds for the next verdict only. */
  excuse(sinceMs: number, covers: Excuse['covers'] = () => true): void {
    this.#excuses.push({ sinceMs, untilMs: Date.now(), covers });
  }

  /**
   * A row must show its last write, or an earlier one if all that came after it are excused. What it shows then counts
   * as acknowledged, so a row that was lost may not change again by itself.
   */
  judge(found: Values): { readonly wrong: string[]; readonly excused: number } {
    const wrong: string[] = [];
    let excused = 0;
    for (const id of new Set([...this.#rows.keys(), ...found.keys()])) {
      const writes = this.#rows.get(id) ?? [];
      const [value, last] = [found.get(id), writes.at(-1)];
      if (value === last?.value) continue;
      const [table, row] = id.split(' ');
      const isExcused = ({ atMs }: Write): boolean =>
        this.#excuses.some(({ sinceMs, untilMs, covers }) => sinceMs <= atMs && atMs <= untilMs && covers(table, row));
      const kept = writes.findLastIndex((write) => !isExcused(write));
      const allowed = [writes[kept]?.value, ...writes.slice(kept + 1).map((write) => write.value)];
      if (allowed.includes(value)) excused++;
      else wrong.push(`${id} shows ${brief(value)}, but ${describe(last)}`);
      this.#add(id, value);
    }
    this.#excuses = [];
    return { wrong, excused };
  }

  #add(id: string, value: string | undefined): void {
    this.#rows.set(id, [...(this.#rows.get(id) ?? []), { value, atMs: Date.now() }]);
  }
}

function brief(value: string | undefined): string {
  return value === undefined ? 'nothing' : `'${value.split(' ')[0]}'`;
}

function describe(write: Write | undefined): string {
  return write
    ? `${brief(write.value)} was acknowledged at ${new Date(write.atMs).toISOString()}`
    : 'was never written';
}
