/** Keeps hidden what a family's earlier VERSIONS, MIN_VERSIONS and TTL hid, as the source does. */
import { type Change, type FamilyRule, type PastLimits, readRow, type VersionedCell } from '@walship/replication-sink';

/** A version begins with its stamp's milliseconds. */
const STAMP_MS_DIGITS = 12;

/** A family under limits that it once had. */
export type Era = FamilyRule & Pick<PastLimits, 'untilMs' | 'wallMs'>;

/** Of the given families only, and oldest first. */
export function erasOf(families: readonly FamilyRule[], past: readonly PastLimits[]): Era[] {
  return families
    .flatMap((rule) => past.filter(({ family }) => family === rule.name).map((limits) => ({ ...rule, ...limits })))
    .sort((a, b) => a.untilMs - b.untilMs);
}

/**
 * How many of the eras a change is exempt from. A copy, a repair, an edit from HBase and an edit older than its table are
 * meant for the limits that they found when they were logged, whatever their stamps.
 */
export function erasMissed(eras: readonly Era[], change: Change, loggedAtMs: number, createdAtMs: number): number {
  if (eras.length === 0 || !(change.copied || change.fromHBase || change.timeMs < createdAtMs)) return 0;
  return eras.findLastIndex(({ wallMs }) => wallMs <= loggedAtMs) + 1;
}

/** Leaves out the puts of an era that did not show at its end. The rest can then be read under the next limits. */
export function endEra(history: VersionedCell[], era: Era): VersionedCell[] {
  const isWithin = ({ family, version }: VersionedCell): boolean =>
    family === era.name && Number.parseInt(version.slice(0, STAMP_MS_DIGITS), 16) <= era.untilMs;
  // The rule shares buffers with its arguments, so a value's identity tells which put a visible cell is.
  const shown = new Set(readRow(history.filter(isWithin), [era], era.wallMs).map(({ value }) => value));
  return history.filter((cell) => cell.type !== 'put' || shown.has(cell.value) || !isWithin(cell));
}

/** Each family with the most versions that it ever kept. What `mergeRow` drops under these matters in no era. */
export function roomiest(families: readonly FamilyRule[], eras: readonly Era[]): FamilyRule[] {
  return families.map((rule) => ({
    ...rule,
    versions: eras.reduce((most, era) => (era.name === rule.name ? Math.max(most, era.versions) : most), rule.versions),
  }));
}
