import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Database, Row, Table } from '@walship/client';
import { MiB } from '../fill.js';
import type { Amount } from './rig.js';
import type { Shape } from './shapes.js';

/** Printable, so that every interface can carry it as it is. */
const NOISE = Buffer.from(
  randomBytes(2 * MiB)
    .toString('base64url')
    .replaceAll('-', '.'),
);

function hex(word: number): string {
  return (word >>> 0).toString(16).padStart(8, '0');
}

/** A shape's rows: writing them, and knowing what a table must then hold. */
export class Data {
  readonly shape: Required<Omit<Shape, 'unit' | 'via'>> & Shape;
  readonly columns: readonly string[];
  /** The numbers of the rows that are not deleted. */
  readonly live: readonly number[];
  #checksum: number | undefined;

  constructor(shape: Shape) {
    this.shape = { columns: 1, rounds: 1, versions: 1, regions: 1, isSequential: false, keepsOneIn: 1, ...shape };
    const { columns, rows, keepsOneIn } = this.shape;
    this.columns = Array.from({ length: columns }, (_, column) => `f:c${column}`);
    this.live = Array.from({ length: Math.ceil(rows / keepsOneIn) }, (_, index) => index * keepsOneIn);
  }

  get puts(): number {
    return this.shape.rows * this.shape.rounds;
  }

  get deletes(): number {
    return this.shape.rows - this.live.length;
  }

  /** So many rows, in the shape's unit. */
  amount(rows: number): Amount {
    const { unit = 'rows', columns, valueBytes } = this.shape;
    return [rows * { rows: 1, cells: columns, MB: (columns * valueBytes) / 1e6 }[unit], unit];
  }

  /** Multiplying by an odd number permutes 32-bit numbers. */
  keyOf(row: number): string {
    return hex(this.shape.isSequential ? row : Math.imul(row, 0x9e3779b1));
  }

  cellsOf(row: number, round = this.shape.rounds - 1): Record<string, Buffer> {
    const cells: Record<string, Buffer> = {};
    for (let column = 0; column < this.columns.length; column++) {
      cells[this.columns[column]] = this.valueOf(row, column, round);
    }
    return cells;
  }

  valueOf(row: number, column: number, round = this.shape.rounds - 1): Buffer {
    const start = (row * 1009 + round * 101 + column * 11) % MiB;
    return NOISE.subarray(start, start + this.shape.valueBytes);
  }

  async create({ admin }: Database, name: string, replicationScope: 0 | 1 = 0): Promise<void> {
    const { regions, versions } = this.shape;
    const splits = Array.from({ length: regions - 1 }, (_, index) => hex(((index + 1) * 2 ** 32) / regions));
    await admin.createTable(name, { f: { replicationScope, versions } }, { splits });
  }

  async write(table: Table): Promise<void> {
    await using writer = table.writer();
    for (let round = 0; round < this.shape.rounds; round++) {
      for (let row = 0; row < this.shape.rows; row++) await writer.put(this.keyOf(row), this.cellsOf(row, round));
    }
  }

  async delete(table: Table): Promise<void> {
    await using writer = table.writer();
    for (let row = 0; row < this.shape.rows; row++) {
      if (row % this.shape.keepsOneIn !== 0) await writer.delete(this.keyOf(row));
    }
  }

  checkRow(row: number, found: Row | undefined): void {
    assert(found?.bytes(this.columns[0])?.equals(this.valueOf(row, 0)), `Row ${row} is wrong.`);
  }

  /** That the table holds the live rows, each with its last values, and nothing else. */
  async check(table: Table): Promise<void> {
    let [rows, checksum] = [0, 0];
    for await (const page of table.scan().pages()) {
      rows += page.length;
      for (const { key, cells } of page) {
        for (const { qualifier, value } of cells) checksum ^= checksumOf(key, qualifier, value);
      }
    }
    this.#checksum ??= this.live.reduce((sum, row) => sum ^ this.#checksumOfRow(row), 0);
    assert.deepEqual({ rows, checksum }, { rows: this.live.length, checksum: this.#checksum }, table.name);
  }

  #checksumOfRow(row: number): number {
    const key = this.keyOf(row);
    return this.columns.reduce(
      (sum, name, column) => sum ^ checksumOf(key, name.slice(2), this.valueOf(row, column)),
      0,
    );
  }
}

/** The product keeps errors in different cells from cancelling, as they could under CRC's linearity. */
function checksumOf(key: string | Buffer, qualifier: string | Buffer, value: Buffer): number {
  return Math.imul(crc32(value, crc32(qualifier, crc32(key))), 0x9e3779b1);
}
