import { counted } from '@walship/base';
import {
  badArgument,
  ColumnIndex,
  columnsOf,
  DelimitedWriter,
  type Format,
  formatOfFile,
  JsonWriter,
  type Output,
  openOutput,
  Progress,
  parseSeparator,
  pathOf,
  type RowWriter,
  rangeOf,
  refuseOptions,
  type SelectionOptions,
  TextBuilder,
} from '@walship/bulk';
import { editEnd } from '@walship/cells';
import { connect } from '@walship/client';
import { formatClusterKey } from '@walship/coord';
import { type ConfigOptions, loadConfiguration } from '../config/load.js';

const ALL_VERSIONS = 2 ** 31 - 1;
const WRITE_BYTES = 1024 * 1024;

interface ExportOptions extends ConfigOptions, SelectionOptions {
  readonly format?: Format;
  readonly versions?: number;
  readonly separator?: string;
  readonly plain?: boolean;
}

export async function exportRows(table: string, file: string | undefined, options: ExportOptions): Promise<void> {
  const path = pathOf(file);
  const format = formatOf(path, options);
  const separator = parseSeparator(options.separator) ?? (format === 'csv' ? ',' : '\t');
  const range = rangeOf(options);
  await using db = await connect(formatClusterKey((await loadConfiguration(options)).key));
  const schema = await db.admin.describeTable(table);
  const columns = columnsOf(options, schema);
  const versions = options.versions ?? (format === 'jsonl' ? ALL_VERSIONS : 1);
  const pages = (): AsyncIterable<Buffer> => db.cluster.scanPages(table, { ...range, options: { columns, versions } });

  const output = await openOutput(path);
  const text = new TextBuilder();
  // Rows on a terminal are their own progress.
  const progress = new Progress({ isHidden: path === undefined && process.stdout.isTTY });
  {
    using _ = progress;
    const wanted = columns ?? schema.families.map(({ name }) => ({ family: name }));
    const writer =
      format === 'jsonl'
        ? new JsonWriter(text)
        : new DelimitedWriter(text, await ColumnIndex.of(wanted, pages), separator, !options.plain);
    await copy(pages(), writer, text, output, progress);
    if (writer instanceof DelimitedWriter && writer.blurredCells > 0) {
      progress.say(`With --plain, ${counted(writer.blurredCells, 'empty value')} cannot be told from a missing cell.`);
    }
  }
  console.error(`Exported ${counted(progress.rows, 'row')} from ${schema.name} ${progress.pace}.`);
}

function formatOf(path: string | undefined, options: ExportOptions): Format {
  const format = options.format ?? (path === undefined ? 'jsonl' : formatOfFile(path));
  if (!format) throw badArgument(`Give --format, or end ${path} in .csv, .tsv or .jsonl.`);
  if (format === 'jsonl') refuseOptions(options, ['separator', 'plain'], 'to JSON Lines');
  else if ((options.versions ?? 1) > 1) throw badArgument('CSV and TSV hold one version. Export JSON Lines for more.');
  return format;
}

async function copy(
  pages: AsyncIterable<Buffer>,
  writer: RowWriter,
  text: TextBuilder,
  output: Output,
  progress: Progress,
): Promise<void> {
  const flush = (): Promise<void> => {
    progress.bytes += text.length;
    return output.write(text.take());
  };
  for await (const block of pages) {
    for (let edit = 0; edit < block.length; edit = editEnd(block, edit)) {
      writer.write(block, edit);
      progress.rows++;
      if (text.length >= WRITE_BYTES) await flush();
    }
  }
  await flush();
  await output.finish();
}
