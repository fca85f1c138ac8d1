import { type Column, hashBytes, qualifierLength, qualifierStart } from '@walship/wire-protocol';
import type { Families } from '../row/families.js';
import { hasQualifier } from '../row/row-cells.js';

/** The columns that a read asks for. */
export class Columns {
  /** For each family, `true` for all of it or else its qualifiers, by a hash of them. */
  readonly #wanted: (true | Map<number, Buffer[]> | undefined)[];

  constructor(columns: readonly Column[], families: Families, takesWholeFamilies: boolean) {
    this.#wanted = families.names.map(() => undefined);
    for (const { family: name, qualifier } of columns) {
      const family = families.indexOf(name);
      const present = this.#wanted[family];
      if (family < 0 || present === true) continue;
      if (!qualifier || takesWholeFamilies) {
        this.#wanted[family] = true;
        continue;
      }
      const byHash = present ?? new Map<number, Buffer[]>();
      const hash = hashBytes(qualifier, 0, qualifier.length);
      if (!byHash.get(hash)?.push(qualifier)) byHash.set(hash, [qualifier]);
      this.#wanted[family] = byHash;
    }
  }

  hasFamily(family: number): boolean {
    return this.#wanted[family] !== undefined;
  }

  has(block: Buffer, cell: number, family: number): boolean {
    const wanted = this.#wanted[family];
    if (wanted === undefined || wanted === true) return wanted === true;
    const alike = wanted.get(hashBytes(block, qualifierStart(block, cell), qualifierLength(block, cell)));
    return alike?.some((qualifier) => hasQualifier(block, cell, qualifier)) === true;
  }
}
