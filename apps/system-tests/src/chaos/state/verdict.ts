/** The checker "no silent difference". */
import { messageOf, type Row } from '@walship/client';
import type { TargetRow } from '@walship/replication-sink/conformance';
import { linesOf } from '../sinks.js';
import { rowId } from './acknowledged.js';
import type { Estate } from './estate.js';
import type { Installation } from './installation.js';
import { ARCHIVE } from './targets.js';
import { COLUMN, isRowOf, TABLE } from './work.js';

/** By table. */
type Contents = ReadonlyMap<string, readonly Row[]>;

export async function readAll({ db }: Installation, timeoutMs?: number): Promise<Contents> {
  const contents = new Map<string, Row[]>();
  const options = { timeoutMs };
  for (const { name } of await db.admin.listTables(options)) {
    contents.set(name, await db.table(name).scan(options).toArray());
  }
  return contents;
}

/** Call it as soon as status shows no lag. Only the archive gets more time, since a restore needs a checkpoint. */
export async function judgeContents(estate: Estate): Promise<void> {
  const { source, peer, targets, journal } = estate;
  const [onPeer, onSource] = await Promise.all([readAll(peer), readAll(source)]);
  const isPeers = (row: Row): boolean => isRowOf('peer', row.keyText);
  judgeWrites(estate, source, onSource, () => true);
  judgeWrites(estate, peer, onPeer, isPeers);

  const linesIn = (rows: readonly Row[] = []): Set<string> =>
    linesOf(rows.map(({ key, cells }) => ({ row: key, cells })));
  const expected = linesIn(onSource.get(TABLE));
  const compare = (name: string, found: ReadonlySet<string>): void => {
    const violate = (verb: string, line: string): void =>
      journal.violate('no silent difference', `With no lag, the ${name} ${verb} ${line.split(' ', 2).join(' ')}.`);
    for (const line of expected) if (!found.has(line)) violate('lacks', line);
    for (const line of found) if (!expected.has(line)) violate('also has', line);
    journal.seen.add('rows compared', found.size);
  };
  compare('peer', linesIn(onPeer.get(TABLE)?.filter((row) => !isPeers(row))));
  for (const target of targets) {
    if (target.name === ARCHIVE) await source.db.admin.waitForReplication(ARCHIVE);
    try {
      compare(`${target.name} target`, linesOf(await target.read(TABLE)));
    } catch (error) {
      journal.violate(
        'no silent difference',
        `With no lag, the ${target.name} target is unreadable: ${messageOf(error)}`,
      );
    }
  }
}

/** Call it before the original is back, whose refill could wipe out the traces. */
export async function judgeClone({ peer, targets, journal }: Estate): Promise<void> {
  const holdings = new Map<string, Iterable<Pick<TargetRow, 'cells'>>>();
  if (peer.isRunning) holdings.set('peer', await peer.db.table(TABLE).scan().toArray());
  for (const { name, read } of targets) holdings.set(`${name} target`, await read(TABLE));
  for (const [name, rows] of holdings) {
    const values = [...rows].flatMap(({ cells }) => [...cells].map(({ value }) => `${Buffer.from(value)}`));
    const count = values.filter((value) => value.startsWith('clone#')).length;
    if (count > 0) journal.violate('no silent difference', `The ${name} holds ${count} of a clone's writes.`);
  }
}

function judgeWrites({ journal }: Estate, site: Installation, contents: Contents, isOwn: (row: Row) => boolean): void {
  const values = [...contents].flatMap(([table, rows]) =>
    rows.filter(isOwn).map((row) => [rowId(table, row.keyText), row.text(COLUMN) ?? ''] as const),
  );
  const { wrong, excused } = site.acknowledged.judge(new Map(values));
  journal.seen.add('rows lost with leave', excused);
  for (const message of wrong) journal.violate('no silent difference', `On the ${site.name}, ${message}.`);
}
