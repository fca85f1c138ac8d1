import type { ComparedTable, DifferenceKind, RowVerdict } from '@walship/wire-protocol';
import type { Run } from './run.js';

const ROWS_PER_CALL_MAX = 256;
/** A row that differs in a new way at each of this many readings is given up on. */
const READINGS_MAX = 6;

interface Suspect {
  readonly key: Buffer;
  verdict?: RowVerdict;
  state?: string;
}

/** Decides about rows that the first pass found different, repairs them if that is wanted, and counts them. */
export async function recheckSuspects(run: Run, compared: ComparedTable, keys: readonly Buffer[]): Promise<void> {
  let { bad, doubt } = await confirm(
    run,
    compared,
    keys.map((key) => ({ key })),
  );
  const { repair, mirror } = run.options;
  const steps = [...(repair ? (['repairRows'] as const) : []), ...(mirror ? (['mirrorRows'] as const) : [])];
  for (const method of steps) {
    // What looks like a stray write may be one that is still to be shipped, either way.
    if (doubt !== undefined) break;
    await inCalls(bad, async (rows) => {
      const states = method === 'mirrorRows' ? rows.map(({ state }) => state as string) : [];
      const request = { ...requestFor(run, compared, rows), states };
      const reply = await run.cluster.callRegion(compared.table, rows[0].key, method, request, undefined, run.call);
      run.totals.bytesSent += reply.bytesSent;
      return reply.rows;
    });
    const mended = bad.map(({ key }): Suspect => ({ key }));
    ({ bad, doubt } = await confirm(run, compared, mended));
    run.totals.repairedRows += mended.filter(agrees).length;
  }
  if (bad.length > 0) run.doubt ??= doubt;
  for (const { key, verdict } of bad) await run.countBad(compared.table, key, verdict as DifferenceKind);
}

/**
 * The rows that are bad, in order: neither side has changed them since before replication last caught up. It counts the
 * others as good. If a link is stuck, all that differ are bad, and `doubt` says why that is not certain.
 */
async function confirm(
  run: Run,
  compared: ComparedTable,
  suspects: readonly Suspect[],
): Promise<{ bad: Suspect[]; doubt: string | undefined }> {
  const bad = new Set<Suspect>();
  let open = suspects;
  let doubt: string | undefined;
  for (let reading = 0; open.length > 0 && reading < READINGS_MAX; reading++) {
    if (reading > 0) doubt = await run.catchUp();
    await inCalls(open, async (rows) => {
      const request = requestFor(run, compared, rows);
      const { table } = compared;
      const reply = await run.cluster.callRegion(table, rows[0].key, 'compareRows', request, undefined, run.call);
      run.totals.bytesSent += reply.bytesSent;
      for (const [index, state] of reply.states.entries()) {
        const row = rows[index];
        row.verdict = reply.verdicts[index];
        if (!agrees(row) && (row.state === state || doubt !== undefined)) bad.add(row);
        row.state = state;
      }
      return reply.states.length;
    });
    run.counters.GOODROWS += open.filter(({ verdict }) => verdict === 'equal').length;
    open = open.filter((row) => !agrees(row) && !bad.has(row));
  }
  run.totals.changingRows += open.length;
  run.counters.GOODROWS += open.length;
  return { bad: suspects.filter((row) => bad.has(row)), doubt };
}

function agrees({ verdict }: Suspect): boolean {
  return verdict === 'equal' || verdict === 'absent';
}

function requestFor(
  { id }: Run,
  compared: ComparedTable,
  rows: readonly Suspect[],
): ComparedTable & { id: string; keys: Buffer[] } {
  return { ...compared, id, keys: rows.map(({ key }) => key) };
}

/** `call` says how many of the rows it has dealt with. */
async function inCalls(rows: readonly Suspect[], call: (rows: readonly Suspect[]) => Promise<number>): Promise<void> {
  for (let done = 0; done < rows.length; ) done += await call(rows.slice(done, done + ROWS_PER_CALL_MAX));
}
