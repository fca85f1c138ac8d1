import { createReadStream, fstatSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import { counted, oneLine } from '@walship/base';
import {
  badArgument,
  checkEncoding,
  DelimitedReader,
  Families,
  type Format,
  formatOfFile,
  Importer,
  type ImporterOptions,
  JsonReader,
  Progress,
  parseSeparator,
  pathOf,
  type Reader,
  type ReadOptions,
  RowSender,
  refuseOptions,
  wholeLines,
} from '@walship/bulk';
import { connect } from '@walship/client';
import { formatClusterKey } from '@walship/coord';
import { type ConfigOptions, loadConfiguration } from '../config/load.js';

/** Each read becomes one batch. */
const READ_BYTES = 128 * 1024;

interface ImportOptions extends ConfigOptions, ReadOptions, ImporterOptions {
  readonly format?: Format;
  readonly family?: string;
  readonly encoding?: string;
  readonly dryRun?: boolean;
  readonly start?: string;
  readonly stop?: string;
}

export async function importRows(table: string, file: string | undefined, given: ImportOptions): Promise<void> {
  const options = { ...given, separator: parseSeparator(given.separator) };
  checkEncoding(options.encoding);
  refuseOptions(options, ['start', 'stop'], 'to a file');
  if (options.columns !== undefined)
    refuseOptions(options, ['key', 'family'], 'with --columns, which names every field');
  const { input, bytesTotal } = openInput(file);
  await using db = await connect(formatClusterKey((await loadConfiguration(options)).key));
  const schema = await db.admin.describeTable(table);
  const families = new Families(schema, options.family);

  const openReader = (firstLine: string): Reader => {
    const isJson = options.columns === undefined && /^\s*[{[]\s*(["{]|$)/.test(firstLine);
    const format = options.format ?? formatOfFile(file) ?? (isJson ? 'jsonl' : 'tsv');
    if (format !== 'jsonl') return new DelimitedReader(format === 'csv', options, families, importer);
    refuseOptions(options, ['columns', 'separator', 'quotes', 'empty'], 'to JSON Lines');
    return new JsonReader(options.key, families, importer);
  };
  const progress = new Progress({ bytesTotal, isHidden: input === process.stdin && process.stdin.isTTY });
  const sender = options.dryRun ? undefined : new RowSender(db.table(table));
  const importer = new Importer(options, openReader, sender, progress);
  {
    using _ = progress;
    await importer.run(wholeLines(interruptible(input, progress), options.encoding));
  }

  const rows = `${counted(progress.rows, 'row')} ${options.dryRun ? 'for' : 'into'} ${schema.name} ${progress.pace}`;
  const skipped = importer.badLines > 0 ? `, and skipped ${counted(importer.badLines, 'bad line')}` : '';
  console.log(options.dryRun ? `Checked ${rows}${skipped}. Nothing was written.` : `Imported ${rows}${skipped}.`);
}

function openInput(file: string | undefined): { input: Readable; bytesTotal?: number } {
  if (file === undefined && process.stdin.isTTY) throw badArgument('Name a file to import, or pipe one in.');
  const path = pathOf(file);
  if (path === undefined) return { input: process.stdin };
  let fd: number;
  try {
    fd = openSync(path, 'r');
  } catch (error) {
    throw badArgument(`Cannot read ${path}: ${oneLine(error)}`);
  }
  const stats = fstatSync(fd);
  if (stats.isDirectory()) throw badArgument(`${path} is a folder. Import its files one by one, or pipe them in.`);
  // Read as a file, an idle pipe could not be interrupted.
  if (stats.isFIFO()) return { input: new Socket({ fd, writable: false }) };
  return { input: createReadStream(path, { fd, highWaterMark: READ_BYTES }), bytesTotal: stats.size };
}

/** A signal ends the reading, so that the import can finish its writes and say where to go on. */
async function* interruptible(input: Readable, progress: Progress): AsyncGenerator<Buffer> {
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
  for await (const chunk of addAbortSignal(interruption.signal, input)) {
    progress.bytes += chunk.length;
    yield chunk;
  }
}
