import type { LogMark } from './messages/regions.js';

/** Whether one of `marks` lies in the same log as `mark`, and no earlier. */
export function coversMark(marks: readonly LogMark[], mark: LogMark): boolean {
  return marks.some((each) => each.server === mark.server && (each.file - mark.file || each.offset - mark.offset) >= 0);
}

/** Keeps each server's furthest mark. Those that `news` adds or moves come last. */
export function withMarks(marks: readonly LogMark[], news: readonly LogMark[]): LogMark[] {
  let all = [...marks];
  for (const mark of news) {
    if (!coversMark(all, mark)) all = [...all.filter(({ server }) => server !== mark.server), mark];
  }
  return all;
}
