import { SetupError } from '@walship/base';
import { cellEnd, editEnd, firstCell, printable, rowOf, rowStart, valueStart } from '@walship/cells';
import { ROW_KEY_COLUMN } from '../formats.js';
import { isText, MARKED_KEY_COLUMN, mark } from '../text-marks.js';
import { type ColumnIndex, columnNameOf } from './column-index.js';
import { plainBytes, type RowWriter, type TextBuilder } from './text-builder.js';

/** Also what a spreadsheet may take for a separator, which would let a formula begin in the middle of a value. */
const QUOTED = '",;\t\r\n\uFEFF';
const NEEDS_QUOTES = new RegExp(`[${QUOTED}]`);
const PLAIN_START = plainBytes("=+-@' ");
const NEWLINE = Buffer.from('\n');

/** Writes a header, then each row's newest values. */
export class DelimitedWriter implements RowWriter {
  /** How many empty values were written as if they were no cell. */
  blurredCells = 0;
  readonly #text: TextBuilder;
  readonly #columns: ColumnIndex;
  readonly #separator: string;
  readonly #separatorBytes: Buffer;
  readonly #plain: Uint8Array;
  readonly #isMarked: boolean;
  /** For each column, its cell in the row being written, or 0. */
  readonly #cells: Int32Array;

  constructor(text: TextBuilder, columns: ColumnIndex, separator: string, isMarked: boolean) {
    this.#text = text;
    this.#columns = columns;
    this.#separator = separator;
    this.#separatorBytes = Buffer.from(separator);
    this.#plain = plainBytes(QUOTED + separator);
    this.#isMarked = isMarked;
    this.#cells = new Int32Array(columns.names.length);
    const names = [Buffer.from(isMarked ? MARKED_KEY_COLUMN : ROW_KEY_COLUMN), ...columns.names];
    text.addText(
      `${names.map((name) => this.#fieldOf(name) ?? refuseBinary(`The column ${printable(name)}`)).join(separator)}\n`,
    );
  }

  write(block: Buffer, edit: number): void {
    const cells = this.#cells;
    for (let cell = firstCell(block, edit), end = editEnd(block, edit); cell < end; cell = cellEnd(block, cell)) {
      const position = this.#columns.positionOf(block, cell);
      if (position < 0) {
        const column = printable(columnNameOf(block, cell));
        const hint = 'Export again, name the columns with --columns, or export JSON Lines.';
        throw new SetupError('CANNOT_EXPORT', `The column ${column} appeared after the header was written. ${hint}`);
      }
      cells[position] = cell;
    }
    this.#addField(block, edit, rowStart(edit), firstCell(block, edit));
    for (let position = 0; position < cells.length; position++) {
      const cell = cells[position];
      this.#text.add(this.#separatorBytes);
      if (cell > 0) this.#addField(block, edit, valueStart(block, cell), cellEnd(block, cell));
      cells[position] = 0;
    }
    this.#text.add(NEWLINE);
  }

  #addField(block: Buffer, edit: number, start: number, end: number): void {
    if (start < end && PLAIN_START[block[start]] && this.#text.addIfPlain(block, start, end, this.#plain)) return;
    if (start === end && !this.#isMarked) this.blurredCells++;
    const field = this.#fieldOf(block.subarray(start, end));
    this.#text.addText(field ?? refuseBinary(`Row ${printable(rowOf(block, edit))}`));
  }

  /** Undefined for bytes that only a mark could carry. */
  #fieldOf(bytes: Buffer): string | undefined {
    if (!this.#isMarked && !isText(bytes)) return undefined;
    const text = this.#isMarked ? mark(bytes) : bytes.toString();
    return NEEDS_QUOTES.test(text) || text.includes(this.#separator[0]) ? `"${text.replaceAll('"', '""')}"` : text;
  }
}

function refuseBinary(where: string): never {
  throw new SetupError('CANNOT_EXPORT', `${where} holds binary data. Drop --plain, or leave it out with --columns.`);
}
