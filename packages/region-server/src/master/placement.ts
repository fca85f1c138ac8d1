/** Counts the regions on each server that can take more, and chooses by those counts. */
export class Placement {
  readonly #totals: Map<string, number>;
  readonly #byTable = new Map<string, number>();

  constructor(servers: Iterable<string>) {
    this.#totals = new Map([...servers].map((server) => [server, 0]));
  }

  /** Counts a region of `table` on `server`, if that is one of them. */
  add(server: string, table: string): void {
    const total = this.#totals.get(server);
    if (total === undefined) return;
    this.#totals.set(server, total + 1);
    this.#byTable.set(`${server}/${table}`, this.#count(server, table) + 1);
  }

  /** The server with the fewest regions, then the fewest of `table`. If all are `avoided`, it is the first of those. */
  choose(table: string, avoided: readonly string[] = []): string | undefined {
    const penalty = (server: string): number => avoided.indexOf(server);
    return [...this.#totals.keys()].sort(
      (a, b) =>
        penalty(a) - penalty(b) || this.#total(a) - this.#total(b) || this.#count(a, table) - this.#count(b, table),
    )[0];
  }

  /** A move that evens the counts, or undefined if they are within one of each other. */
  nextMove<R extends { readonly table: string }>(
    movable: (server: string) => readonly R[],
  ): { readonly region: R; readonly to: string } | undefined {
    const servers = [...this.#totals.keys()].sort((a, b) => this.#total(a) - this.#total(b));
    const to = servers[0];
    const from = servers[servers.length - 1];
    if (servers.length < 2 || this.#total(from) - this.#total(to) < 2) return undefined;
    const surplus = ({ table }: R): number => this.#count(from, table) - this.#count(to, table);
    const [region] = [...movable(from)].sort((a, b) => surplus(b) - surplus(a));
    return region && { region, to };
  }

  #total(server: string): number {
    return this.#totals.get(server) ?? 0;
  }

  #count(server: string, table: string): number {
    return this.#byTable.get(`${server}/${table}`) ?? 0;
  }
}
