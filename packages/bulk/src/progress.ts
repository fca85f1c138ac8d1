import { counted, formatBytes, formatCount, formatDuration } from '@walship/base';

const REDRAW_MS = 200;
const CLEAR_LINE = '\r\x1b[K';

/** Counts rows and bytes, and shows them on one line of stderr if that is a terminal. */
export class Progress implements Disposable {
  rows = 0;
  bytes = 0;
  readonly #startMs = performance.now();
  readonly #bytesTotal: number | undefined;
  readonly #timer: NodeJS.Timeout | undefined;

  constructor({ bytesTotal, isHidden }: { readonly bytesTotal?: number; readonly isHidden?: boolean }) {
    this.#bytesTotal = bytesTotal;
    if (process.stderr.isTTY && !isHidden) this.#timer = setInterval(() => this.#draw(), REDRAW_MS).unref();
  }

  /** Such as `in 1.2 s (83,000 rows/s)`. */
  get pace(): string {
    const ms = performance.now() - this.#startMs;
    return `in ${formatDuration(ms)} (${formatCount((1000 * this.rows) / ms)} rows/s)`;
  }

  say(message: string): void {
    process.stderr.write(`${this.#timer ? CLEAR_LINE : ''}walship: ${message}\n`);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    if (this.#timer) process.stderr.write(CLEAR_LINE);
  }

  #draw(): void {
    const share = this.#bytesTotal ? `${Math.floor((100 * this.bytes) / this.#bytesTotal)}%, ` : '';
    process.stderr.write(`${CLEAR_LINE}${share}${counted(this.rows, 'row')}, ${formatBytes(this.bytes)} ${this.pace}`);
  }
}
