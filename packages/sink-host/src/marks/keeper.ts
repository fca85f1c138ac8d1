import { retry, TIMER_MS_MAX, within } from '@walship/base';
import { describeFailure, settingsFor, timelineOf } from '@walship/peers';
import type { SinkTargetContext } from '../context.js';
import { type Finding, MarkChecker } from './checker.js';
import type { MarkedSink, OpeningContext } from './opening.js';
import { MarkRecords } from './records.js';
import { RefillProgress } from './refill-progress.js';
import { respond } from './response.js';
import { MarkWriter } from './writer.js';

/** Watches, for one opening of a sink, that its target is whole, and has it refilled when it is not. */
export class MarkKeeper {
  readonly marker: MarkWriter;
  readonly refill: RefillProgress;
  readonly #context: OpeningContext;
  readonly #inspector: MarkChecker;
  readonly #closed = new AbortController();
  /** Whether this opening has a mark at the target, and the target has had its refill. */
  #isSettled = false;
  /** Whether a write may go: the last check passed, and no write has failed since. */
  #isSound = false;
  #checkError: string | null = null;
  #settleError: string | null = null;
  #wholeAtMs = Date.now();
  #checking: { readonly startMs: number; readonly done: Promise<Finding> } | undefined;
  #nextCheck: Promise<Finding> | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** Writers that had ended before this opening's first mark. Whatever loses their marks loses that one too. */
  #superseded: readonly string[] = [];

  constructor(sink: MarkedSink, context: SinkTargetContext) {
    const peer = sink.peer();
    const timeline = timelineOf(peer);
    const records = new MarkRecords(context.session, peer.identity);
    this.marker = new MarkWriter(context.host, records, peer.identity, timeline);
    this.#context = { ...context, sink, timeline, records, marker: this.marker };
    this.#inspector = new MarkChecker(this.#context);
    this.refill = new RefillProgress(this.#context);
    // It fails only by being closed.
    this.#settle().catch(() => {});
  }

  /** Why the target cannot be vouched for. */
  get problem(): string | null {
    const waitedMs = this.#checking ? performance.now() - this.#checking.startMs : 0;
    const isSilent = waitedMs >= this.#context.settings.stallMs;
    const silence = isSilent
      ? `The sink has not given its marks in ${Math.round(waitedMs)} ms. Check its target.`
      : null;
    return this.#checkError ?? silence ?? this.#settleError;
  }

  /** How long ago the target was last known to be whole, or 0 if it is now. */
  get lagMs(): number {
    return this.#isSettled && this.problem === null ? 0 : Math.max(1, Date.now() - this.#wholeAtMs);
  }

  /** Undefined if a write may go at once. Rejects if it may not go at all. */
  permit(): Promise<void> | undefined {
    return this.#isSound ? undefined : this.#demandSound();
  }

  /** A failed write is how a failover or an unmount shows first, so the next one waits for a check. */
  doubt(): void {
    this.#isSound = false;
  }

  /** For status. Gives a check some time, and never rejects. */
  async refresh(): Promise<void> {
    await within(this.#context.settings.stallMs / 4, () => this.#check()).catch(() => {});
  }

  /** Whether a check that begins after this call finds the target whole. Never rejects. */
  async confirm(): Promise<boolean> {
    if (this.lagMs > 0) return false;
    // Stored first, so that the other servers' checks cover this one's writes too.
    const finding = await this.marker
      .store()
      .then(() => this.#check())
      .catch(() => undefined);
    return finding?.type === 'sound';
  }

  /** Gives up a target that is absent, so that a refill makes a new one. */
  async startAfreshIfAbsent(): Promise<void> {
    const finding = await within(this.#context.settings.stallMs, () => this.#check()).catch(() => undefined);
    if (finding?.type !== 'absent') return;
    await this.#context.records.updateTarget(() => ({ afresh: this.#context.timeline + 1 }));
    await this.refresh();
  }

  close(): void {
    this.#closed.abort();
    clearTimeout(this.#timer);
    // The next opening's offsets may stand on this one's writes.
    this.marker.store().catch(() => {});
  }

  get #settings(): SinkTargetContext['settings'] {
    return settingsFor(this.#context.sink.peer(), this.#context.settings);
  }

  async #settle(): Promise<void> {
    let timeoutMs = this.#settings.shipTimeoutMs;
    const tell = async (isComplete: boolean): Promise<void> => {
      await this.#demandSound();
      await this.#context.sink.writeEmpty(this.refill.forBatch(isComplete), timeoutMs).catch((error) => {
        // The end of a refill may take as long as the target is large.
        if (error?.code === 'TIMEOUT') timeoutMs = Math.min(2 * timeoutMs, TIMER_MS_MAX);
        throw error;
      });
      if (!this.marker.hasMark) throw new Error('The sink has readMarks, so have every write store its batch.mark.');
      await this.marker.store();
    };
    const { signal } = this.#closed;
    const attempt = async (): Promise<void> => {
      // Even an idle target needs a mark to lose.
      await tell(false);
      this.#settleError = null;
      await this.refill.finish(() => tell(true), signal);
      // A coordinator that `walship recover` rebuilds must still know that the target exists.
      await this.#context.host.history.recordInFolder(this.#context.records.path);
    };
    const when = (error: unknown): boolean => {
      this.#settleError = describeFailure(error);
      return true;
    };
    await retry(attempt, { signal, when, maxMs: this.#settings.retryMsMax });
    this.#settleError = null;
    this.#isSettled = true;
  }

  async #demandSound(): Promise<void> {
    const { type } = await this.#check();
    if (type !== 'sound') throw new Error(this.#checkError as string);
  }

  /** One at a time. Those who ask during a check share the next, since they need one that begins after they asked. */
  #check(): Promise<Finding> {
    if (this.#checking) {
      this.#nextCheck ??= Promise.allSettled([this.#checking.done]).then(() => {
        this.#nextCheck = undefined;
        return this.#checking?.done ?? this.#check();
      });
      return this.#nextCheck;
    }
    const done = this.#checkOnce().finally(() => {
      this.#checking = undefined;
      this.#checkLater();
    });
    this.#checking = { startMs: performance.now(), done };
    return done;
  }

  #checkLater(): void {
    clearTimeout(this.#timer);
    if (this.#closed.signal.aborted) return;
    const { watermarkIntervalMs, retryMsMax } = this.#settings;
    const pauseMs = Math.min(this.#checkError === null ? watermarkIntervalMs : retryMsMax, TIMER_MS_MAX);
    // A failure is kept in `#checkError`, for status.
    this.#timer = setTimeout(() => this.#check().catch(() => {}), pauseMs).unref();
  }

  async #checkOnce(): Promise<Finding> {
    try {
      this.#closed.signal.throwIfAborted();
      const hadMark = this.marker.hasMark;
      const finding = await this.#inspector.inspect();
      this.#closed.signal.throwIfAborted();
      if (finding.type === 'sound') await this.#onSound(finding.ended, hadMark);
      else {
        this.doubt();
        this.#noteProblem(await respond(this.#context, finding));
      }
      return finding;
    } catch (error) {
      this.#noteProblem(describeFailure(error));
      throw error;
    }
  }

  async #onSound(ended: readonly string[], hadMark: boolean): Promise<void> {
    await this.refill.refresh();
    if (!this.marker.hasBegun) this.#superseded = ended;
    else if (hadMark && this.#superseded.length > 0) {
      await this.marker.store();
      for (const name of this.#superseded) await this.#context.records.deleteWriter(name);
      this.#superseded = [];
    }
    this.#isSound = true;
    this.#checkError = null;
    if (this.#isSettled) this.#wholeAtMs = Date.now();
  }

  #noteProblem(problem: string): void {
    if (this.#closed.signal.aborted) return;
    if (problem !== this.#checkError) this.#context.logger.warn({ peer: this.#context.sink.peer().id }, problem);
    this.#isSound = false;
    this.#checkError = problem;
  }
}
