import { type Sink, SinkError } from '@walship/replication-sink';
import { Database } from './database.js';
import { Layout } from './layout.js';
import { checkPostgresOptions, type PostgresSinkOptions } from './options.js';
import { Writer } from './writer.js';

/** A sink that keeps, for each table, a view that reads as the table does. A write resolves once it is committed. */
export function postgresSink(options: PostgresSinkOptions): Sink {
  checkPostgresOptions(options);
  const layout = new Layout(options.schema ?? 'walship');
  const sink: Sink<Writer> = {
    batchBytesMax: 1024 * 1024,
    async open(context) {
      const database = new Database(options.url);
      try {
        await database.transact(context.signal, (transaction) => layout.prepare(transaction, context.clusterId));
        return new Writer(database, layout, context);
      } catch (error) {
        await database.close();
        throw new SinkError(database.describe(error));
      }
    },
    write: (batch, writer) => writer.write(batch),
    readMarks: (writer) => writer.readMarks(),
    lostEditsAdvice: () => `A refill moves the cells that only the mirror has into the table ${layout.lost}.`,
    close: (writer) => writer.close(),
  };
  return sink;
}
