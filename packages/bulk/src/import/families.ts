import type { Bytes, FamilySchema, TableSchema } from '@walship/client';
import { badArgument, shown } from '../errors.js';

const FAMILY_PREFIX = /^[\w.-]+:(?!\s)/;

/** Finds the column of the target table that a name in a file stands for. */
export class Families {
  readonly #schema: TableSchema;
  readonly #chosen: string | undefined;

  constructor(schema: TableSchema, chosen: string | undefined) {
    this.#schema = schema;
    this.#chosen = chosen;
    if (chosen !== undefined) this.named(chosen);
  }

  named(name: string, hint = ''): FamilySchema {
    const family = this.#find(name);
    if (family) return family;
    throw badArgument(`Table ${this.#schema.name} has no family ${shown(name)}, only ${this.#list}.${hint}`);
  }

  /** `family:qualifier` as it is, and any other name as a qualifier of the chosen or only family. */
  columnOf(name: string): string {
    const prefix = name.slice(0, Math.max(0, name.indexOf(':')));
    if (this.#find(prefix)) return name;
    if (this.#chosen !== undefined) return `${this.#chosen}:${name}`;
    if (FAMILY_PREFIX.test(name)) this.named(prefix, ` Add it, or give --family to make ${shown(name)} a qualifier.`);
    const { families } = this.#schema;
    if (families.length === 1) return `${families[0].name}:${name}`;
    throw badArgument(`Give --family to say where ${shown(name)} goes: table ${this.#schema.name} has ${this.#list}.`);
  }

  /** Splits a column that must name its family. As in ImportTsv, a family alone has the empty qualifier. */
  split(column: Bytes): { family: FamilySchema; qualifier: Bytes } {
    const text = typeof column === 'string' ? column : Buffer.from(column).toString('latin1');
    const [name] = text.split(':', 1);
    return { family: this.named(name), qualifier: column.slice(name.length + 1) };
  }

  get #list(): string {
    return this.#schema.families.map(({ name }) => name).join(', ');
  }

  #find(name: string): FamilySchema | undefined {
    return this.#schema.families.find((family) => family.name === name);
  }
}
