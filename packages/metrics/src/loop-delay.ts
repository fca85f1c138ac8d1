import { Durations } from '@walship/wire-protocol';

const SAMPLE_MS = 100;
const UNREAD_MS_MAX = 10 * 60_000;

const delays = new Durations();
let timer: NodeJS.Timeout | undefined;
let readAtMs = 0;

/** How late a timer has fired. It runs only while somebody asks, so a server that is not scraped is not woken. */
export function loopDelays(): Durations {
  readAtMs = performance.now();
  let dueMs = readAtMs + SAMPLE_MS;
  timer ??= setTimeout(() => {
    const nowMs = performance.now();
    delays.add(Math.max(0, nowMs - dueMs));
    dueMs = nowMs + SAMPLE_MS;
    timer = nowMs - readAtMs < UNREAD_MS_MAX ? timer?.refresh() : undefined;
  }, SAMPLE_MS).unref();
  return delays;
}
