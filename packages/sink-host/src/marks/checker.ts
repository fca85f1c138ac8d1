import { admitsTable, readSender } from '@walship/peers';
import { decodeMark, isSinkError, type Marks, type MarkValue } from '@walship/replication-sink';
import { comparePositions } from '@walship/wal';
import { deliveredThrough } from '@walship/watermarks';
import type { Loss } from '@walship/wire-protocol';
import type { OpeningContext } from './opening.js';
import { holdsAll, type TargetRecord, type WriterRecord } from './records.js';

export type Finding =
  /** It has all that it acknowledged. `ended` names the writers that will write no more. */
  | { readonly type: 'sound'; readonly ended: readonly string[] }
  /** It is not there, and may come back. */
  | { readonly type: 'absent'; readonly cause: string }
  /** It lacks something, and needs a timeline later than `after`. */
  | { readonly type: 'behind'; readonly after: number }
  /** In `timeline` it took writes that this cluster does not know of, and no operator has said why. */
  | { readonly type: 'ahead'; readonly timeline: number }
  /** In `timeline` it took edits that an operator has given up here: surely if it is ahead, and otherwise perhaps. */
  | { readonly type: 'lost'; readonly timeline: number; readonly after: number; readonly isAhead: boolean };

/** Sets a target's marks against what all servers know it to have acknowledged, and against this cluster's history. */
export class MarkChecker {
  readonly #context: OpeningContext;
  /** The furthest place in each server's log that the history is known to hold. */
  readonly #held = new Map<string, MarkValue['log']>();
  #wasSound = false;

  constructor(context: OpeningContext) {
    this.#context = context;
  }

  /**
   * A refill is dear, so the need for one must show twice. A target that vanishes in the middle of a read looks behind,
   * and a new one that another server marks meanwhile looks older than the cluster's last loss.
   */
  async inspect(): Promise<Finding> {
    const finding = await this.#look();
    return finding.type === 'behind' || finding.type === 'lost' ? this.#look() : finding;
  }

  async #look(): Promise<Finding> {
    const { session, host, members, sink, timeline, records, marker } = this.#context;
    // In this order, every write that is expected was acknowledged before the target is read.
    const [writers, live, target, { adoption }, losses] = await Promise.all([
      records.writers(),
      members.list(),
      records.target(),
      readSender(session),
      host.history.losses(),
    ]);
    writers.set(marker.name, marker.acknowledged);
    let stored: Marks = {};
    try {
      stored = await sink.readMarks();
    } catch (error) {
      if (!isSinkError(error) || !error.isAbsent) throw error;
      if (await this.#shouldExist(target, [...writers.values()])) return { type: 'absent', cause: error.message };
    }
    const own = Object.entries(stored).flatMap(([key, value]) =>
      key.startsWith(`${sink.peer().identity}-`) ? { key, ...decodeMark(value) } : [],
    );
    // What earlier timelines hold has been answered for by a refill.
    const marks = own.filter((mark) => mark.timeline >= timeline);
    const latest = marks.reduce((highest, mark) => Math.max(highest, mark.timeline), timeline);
    const lossAtMs = losses.at(-1)?.atMs ?? 0;
    const newLosses = losses.filter(({ atMs }) => atMs > Math.max(timeline, target.lossAtMs));
    const after = Math.max(latest, lossAtMs);

    // A snapshot of a running cluster lists servers that are not its own, until their sessions time out.
    const isAhead = await this.#anyUnknown(marks.filter(({ log }) => !this.#wasSound || !live.includes(log.server)));
    if (isAhead && newLosses.length === 0 && adoption === target.adoption) return { type: 'ahead', timeline: latest };
    if (isAhead || (marks.length > 0 && newLosses.some((loss) => this.#concerns(loss)))) {
      return { type: 'lost', timeline: latest, after, isAhead };
    }
    const needsTimeline = latest > timeline || target.afresh > timeline || target.afterLoss > timeline;
    if (needsTimeline || !holdsAll(stored, writers.values(), timeline)) return { type: 'behind', after };

    // An adoption or a loss excuses a target that is ahead only until the two have been seen to agree.
    if (adoption !== target.adoption || lossAtMs > target.lossAtMs)
      await records.updateTarget(() => ({ adoption, lossAtMs }));
    if (!this.#wasSound) marker.obsolete = await this.#obsoleteAmong(own);
    this.#wasSound = true;
    const hasEnded = (name: string, { server }: WriterRecord): boolean =>
      server === host.name ? name !== marker.name : !live.includes(server);
    return { type: 'sound', ended: [...writers].flatMap(([name, writer]) => (hasEnded(name, writer) ? name : [])) };
  }

  /** Those that no writer's record counts on. Only a live server can still store one, so the members are listed first. */
  async #obsoleteAmong(marks: readonly (MarkValue & { readonly key: string })[]): Promise<string[]> {
    const { session, members, records } = this.#context;
    await session.sync();
    const live = await members.list();
    const counted = new Set([...(await records.writers()).values()].flatMap(({ counts }) => Object.keys(counts)));
    return marks.flatMap(({ key, log }) => (live.includes(log.server) || counted.has(key) ? [] : key));
  }

  /** A target is made where there is none only for a new peer, or on an operator's word. */
  async #shouldExist({ afresh }: TargetRecord, writers: readonly WriterRecord[]): Promise<boolean> {
    const { session, sink } = this.#context;
    if (writers.some(({ timeline, counts }) => timeline >= afresh && Object.values(counts).some(Boolean))) return true;
    // A peer that an older version served has no marks, and only its watermark says that its target exists.
    return afresh === 0 && (await deliveredThrough(session, sink.peer())).timeMs > 0;
  }

  #concerns({ table }: Loss): boolean {
    return table === undefined || admitsTable(this.#context.sink.peer(), table);
  }

  async #anyUnknown(marks: readonly MarkValue[]): Promise<boolean> {
    for (const { log } of marks) {
      const held = this.#held.get(log.server);
      if (held && comparePositions(log, held) <= 0) continue;
      if (!(await this.#context.host.history.holds(log))) return true;
      this.#held.set(log.server, log);
    }
    return false;
  }
}
