import { hashBytes, qualifierLength, qualifierStart } from '@walship/cells';
import type { Column } from '@walship/wire-protocol';
import type { Families } from '../row/families.js';
import { hasQualifier } from '../row/row-cells.js';

const FEW_MAX = 16;

export type NamedColumn = readonly [family: number, qualifier: Buffer];

/** The columns that a read asks for. */
export class Columns {
  /** All of them, if they are few enough to look up one by one and none is a whole family. */
  readonly few: readonly NamedColumn[] | undefined;
  /** For each family, `true` for all of it or else its qualifiers, by a hash of them. */
  readonly #wanted: (true | Map<number, Buffer[]> | undefined)[];

  constructor(columns: readonly Column[], families: Families, takesWholeFamilies: boolean) {
    this.#wanted = families.names.map(() => undefined);
    const named: NamedColumn[] = [];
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
      named.push([family, qualifier]);
    }
    this.few = named.length <= FEW_MAX && !this.#wanted.includes(true) ? named : undefined;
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
