import type { VerifyNote } from '@walship/wire-protocol';
import type { VerifyReport } from './report.js';
import type { Run } from './run.js';

const NOTE_INTERVAL_MS = 1000;

/** Tells every server how `work` is getting on, so that status can show it. A note that is lost costs the run nothing. */
export async function withNotes(run: Run, work: () => Promise<VerifyReport>): Promise<VerifyReport> {
  const note = async (outcome: VerifyNote['outcome']): Promise<void> => {
    const { cluster, id, share, counters, options } = run;
    const counts = { share, goodRows: counters.GOODROWS, badRows: counters.BADROWS };
    const request = { id, outcome, table: options.table ?? null, ...counts };
    const call = { timeoutMs: NOTE_INTERVAL_MS };
    await Promise.allSettled(
      cluster.servers().map((server) => cluster.call(server, 'noteVerify', request, undefined, call)),
    );
  };
  let noting: Promise<void> | undefined;
  const timer = setInterval(() => {
    noting = note('running');
  }, NOTE_INTERVAL_MS);
  const end = async (outcome: VerifyNote['outcome']): Promise<void> => {
    clearInterval(timer);
    await noting;
    await note(outcome);
  };
  try {
    const report = await work();
    if (report.counters.BADROWS > 0) await end('different');
    else await end(report.isEqual && report.tables.length > 0 ? 'equal' : 'unfinished');
    return report;
  } catch (error) {
    // A run that was refused at once must not replace the last result, and one that was aborted must not linger.
    if (noting) void end('unfinished');
    clearInterval(timer);
    throw error;
  }
}
