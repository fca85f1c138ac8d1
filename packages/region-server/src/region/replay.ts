import type { Session } from '@walship/coord';
import type { StoreHost } from '@walship/store';
import type { LogFolder } from '@walship/wal';
import { lostEdits, readLogState } from '../dead-logs.js';
import type { SealedLog } from '../state/records.js';
import { type LogLoss, LossFinder } from './log-losses.js';
import type { Region } from './region.js';

/** Gives regions the edits that their dead owners logged. */
export class Replayer {
  readonly #session: Session;
  readonly #logs: LogFolder;
  readonly #stores: StoreHost;
  /** By region. The master tries such a region again and again, and each try must not read the whole log. */
  readonly #knownLosses = new Map<string, { readonly log: SealedLog; readonly loss: LogLoss }>();

  constructor(session: Session, logs: LogFolder, stores: StoreHost) {
    this.#session = session;
    this.#logs = logs;
    this.#stores = stores;
  }

  /** The regions have one history, and share one pass over it. Resolves to why each that may lack edits does. */
  async replay(regions: readonly Region[]): Promise<Map<Region, Error>> {
    const failures = new Map<Region, Error>();
    for (const region of regions) {
      const known = this.#knownLosses.get(region.id);
      if (known && (await this.#isStillLost(known.log, known.loss)))
        failures.set(region, lostEdits(known.loss.hole.error));
      else this.#knownLosses.delete(region.id);
    }
    const byId = new Map(regions.filter((region) => !failures.has(region)).map((region) => [region.id, region]));
    const finder = new LossFinder();
    for (const region of byId.values()) finder.watch(region.id, region.flushedSequence);

    for (const log of regions[0].sealedLogs) {
      if (byId.size === 0) break;
      const { progress, seal } = await readLogState(this.#session, log.server);
      for await (const records of finder.read(this.#logs, log, progress)) {
        await this.#stores.room();
        for (const record of records) {
          // A flush of what follows a loss would make the loss final.
          if (record.type !== 'edit' || (finder.losses.has(record.region) && !seal?.isLossAccepted)) continue;
          byId.get(record.region)?.replay(record);
        }
      }
      for (const [id, [loss]] of finder.losses) {
        const region = byId.get(id);
        if (!region || seal?.isLossAccepted) continue;
        byId.delete(id);
        failures.set(region, lostEdits(loss.hole.error));
        this.#knownLosses.set(id, { log, loss });
      }
      finder.losses.clear();
    }
    return failures;
  }

  async #isStillLost({ server, end }: SealedLog, { hole }: LogLoss): Promise<boolean> {
    for await (const part of this.#logs.salvage(server, hole.from, end, 0)) return !('records' in part);
    return false;
  }
}

export function groupByHistory(regions: readonly Region[]): Region[][] {
  const groups = new Map<string, Region[]>();
  for (const region of regions) {
    const history = region.sealedLogs.map(({ server }) => server).join('/');
    groups.set(history, [...(groups.get(history) ?? []), region]);
  }
  return [...groups.values()];
}
