import { SetupError } from '@walship/base';
import Papa from 'papaparse';
import { badLine } from '../errors.js';
import { RECORD_BYTES_MAX } from './lines.js';

/** Inside a quoted field, only an odd run of quotes can close it. */
const CLOSING_QUOTE = /(?<!")"(?:"")*(?!")/;
const QUOTE_HINT = 'Write a quote inside quotes twice, or give --no-quotes if quotes are ordinary characters.';

/** Cuts lines into fields, joining the lines of a quoted field. */
export class FieldSplitter {
  readonly separator: string;
  readonly #parser: Papa.Parser | undefined;
  /** Matches a quoted field, or the space after a separator. */
  readonly #padding: RegExp | undefined;
  /** The lines so far of a record whose quoted field is still open. */
  #open = '';

  /** With `isSpaced`, a space after the separator, which is then one character, is no part of the field. */
  constructor(separator: string, hasQuotes: boolean, isSpaced = false) {
    const quoted = hasQuotes ? `(?<=^|[${separator}] ?)(?:"[^"]*"?)+|` : '';
    this.#padding = isSpaced ? new RegExp(`${quoted}(?<=[${separator}]) `, 'g') : undefined;
    this.separator = separator;
    this.#parser = hasQuotes ? new Papa.Parser({ delimiter: separator, newline: '\n' }) : undefined;
  }

  get hasQuotes(): boolean {
    return this.#parser !== undefined;
  }

  get isInRecord(): boolean {
    return this.#open !== '';
  }

  /** Undefined while the record goes on. */
  split(line: string, ending: string): string[] | undefined {
    const earlier = this.#open;
    if (!earlier && !(this.#parser && line.includes('"'))) return cut(this.#unpadded(line), this.separator);
    if (earlier.length > RECORD_BYTES_MAX) this.end();
    if (!earlier || CLOSING_QUOTE.test(line)) {
      // The line end lets the parser accept blanks after a last closing quote, as it does after any other.
      const { data, errors } = (this.#parser as Papa.Parser).parse(`${this.#unpadded(earlier + line)}\n`, 0, false);
      this.#open = '';
      if (errors.length === 0) return data[0];
      // After a quote that ran over several lines, nobody can tell where the next record begins.
      if (errors[0].code === 'InvalidQuotes') throw earlier ? unclosed() : strayQuote();
    }
    this.#open = earlier + line + ending;
    return undefined;
  }

  end(): void {
    if (this.#open) throw unclosed();
  }

  #unpadded(record: string): string {
    return this.#padding ? record.replace(this.#padding, (match) => (match === ' ' ? '' : match)) : record;
  }
}

/** As `split`, which takes longer to call than a short line takes to cut. */
function cut(line: string, separator: string): string[] {
  const fields: string[] = [];
  let start = 0;
  for (let end = line.indexOf(separator); end >= 0; end = line.indexOf(separator, start)) {
    fields.push(line.slice(start, end));
    start = end + separator.length;
  }
  fields.push(line.slice(start));
  return fields;
}

function strayQuote(): Error {
  return badLine(`A quoted field has text after its closing quote. ${QUOTE_HINT}`);
}

function unclosed(): Error {
  return new SetupError('BAD_INPUT', `A quote opens here and is not closed at the end of a field. ${QUOTE_HINT}`);
}
