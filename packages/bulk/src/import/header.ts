import { badArgument, shown } from '../errors.js';
import { ROW_KEY_COLUMN } from '../formats.js';
import { MARKED_KEY_COLUMN_OF_ANY_VERSION } from '../text-marks.js';
import { FieldSplitter } from './fields.js';
import type { ReadOptions } from './reader.js';

const SEPARATORS = [',', '\t', ';', '|'];
const TITLE_LINES_MAX = 20;

export interface Header {
  readonly fields: readonly string[];
  readonly keyIndex: number;
  /** For the lines below it. */
  readonly splitter: FieldSplitter;
  /** The lines above it that were not blank. */
  readonly titles: readonly string[];
}

/** The header is the first line that has the key column as a whole field, which also tells the separator. */
export class HeaderSearch {
  readonly #key: string | undefined;
  readonly #hasQuotes: boolean;
  readonly #separator: string | undefined;
  readonly #splitters: readonly FieldSplitter[];
  readonly #titles: string[] = [];

  constructor({ key, separator, quotes = true }: ReadOptions) {
    this.#key = key;
    this.#hasQuotes = quotes;
    this.#separator = separator;
    this.#splitters = (separator ? [separator] : SEPARATORS).map((each) => new FieldSplitter(each, quotes));
  }

  read(line: string, ending: string): Header | undefined {
    for (const splitter of this.#splitters) {
      const fields = fieldsOf(splitter, line, ending);
      const keyIndex = this.#keyIndexIn(fields);
      if (keyIndex < 0) continue;
      // A word alone is a title, except in the export of an empty table.
      if (filled(fields) < 2 && !MARKED_KEY_COLUMN_OF_ANY_VERSION.test(fields[keyIndex])) continue;
      return this.#found(fields, splitter.separator, line);
    }
    if (/[^\s,;|"]/.test(line)) this.#titles.push(line);
    if (this.#titles.length > TITLE_LINES_MAX) this.end();
    return undefined;
  }

  end(): void {
    if (this.#titles.length === 0) return;
    const problem =
      this.#key === undefined
        ? 'Name the key column with --key'
        : `No header has the column ${shown(this.#key)} beside others. Check --key and --separator`;
    throw badArgument(
      `${problem}, or give --columns if there is no header. The file begins ${shown(this.#titles[0])}.`,
    );
  }

  #keyIndexIn(fields: readonly string[]): number {
    // After a separator and a space, a quoted name still has its quotes.
    const names = fields.map((name) => name.replace(/^ "(.*)"$/, '$1').trim());
    if (this.#key === undefined) {
      return names.findIndex(
        (name) => name.toUpperCase() === ROW_KEY_COLUMN || MARKED_KEY_COLUMN_OF_ANY_VERSION.test(name),
      );
    }
    const key = this.#key.trim();
    return names.includes(key)
      ? names.indexOf(key)
      : names.findIndex((name) => name.toLowerCase() === key.toLowerCase());
  }

  #found(fields: readonly string[], separator: string, line: string): Header {
    const split = (text: string): string[] => fieldsOf(new FieldSplitter(separator, this.#hasQuotes), text, '');
    // The earlier lines of a header with a line break in a name are no titles.
    const titles = this.#titles.slice(
      0,
      Math.max(0, this.#titles.length - fields.join('').split(/[\r\n]+/).length + 1),
    );
    const rival = titles.find((title) => filled(split(title)) >= filled(fields));
    if (rival !== undefined) {
      throw badArgument(
        `${shown(line)} has the key column, but ${shown(rival)} above it could be the header too. Check --key, or give --skip-lines.`,
      );
    }
    const isSpaced = this.#separator === undefined && separator !== '\t' && isSpacedHeader(fields);
    const splitter = new FieldSplitter(separator, this.#hasQuotes, isSpaced);
    const names = isSpaced ? fieldsOf(splitter, line, '') : fields;
    const keyIndex = this.#keyIndexIn(names);
    if (keyIndex < 0) throw badArgument(`The header ${shown(line)} has misplaced quotes. Check --separator.`);
    return { fields: names, keyIndex, splitter, titles };
  }
}

function isSpacedHeader(fields: readonly string[]): boolean {
  return fields.length > 1 && fields.slice(1).every((name) => name[0] === ' ');
}

function fieldsOf(splitter: FieldSplitter, line: string, ending: string): string[] {
  try {
    return splitter.split(line, ending) ?? [];
  } catch {
    // Quotes look misplaced under the wrong separator.
    return [];
  }
}

function filled(fields: readonly string[]): number {
  return fields.filter((field) => field.trim() !== '').length;
}
