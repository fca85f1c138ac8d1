import { randomBytes } from 'node:crypto';
import { stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const BALLAST_BYTES = 2 * 1024 * 1024;
/** Given up a little at a time, since whatever filled the disk may take what the journal does not. */
const SLICE_BYTES = 16 * 1024;
const REFILL_PERIOD_MS = 10_000;

/** A file that only takes up room, for a journal to use when something else has filled the disk. */
export class ReserveFile {
  readonly #path: string;
  #refillAtMs = 0;

  constructor(folder: string, name: string) {
    this.#path = join(folder, name);
  }

  /** False if there is nothing left to give. */
  async release(): Promise<boolean> {
    const bytes = await this.#bytes();
    if (bytes > 0) await truncate(this.#path, Math.max(0, bytes - SLICE_BYTES));
    this.#refillAtMs = performance.now() + REFILL_PERIOD_MS;
    return bytes > 0;
  }

  get isRefillDue(): boolean {
    return this.#refillAtMs !== Number.POSITIVE_INFINITY && performance.now() >= this.#refillAtMs;
  }

  /** Takes as much as there is room for. Random bytes, because a filesystem may store zeros in no space. */
  async refill(): Promise<void> {
    try {
      const missingBytes = BALLAST_BYTES - (await this.#bytes());
      if (missingBytes > 0) await writeFile(this.#path, randomBytes(missingBytes), { flag: 'a', mode: 0o600 });
      this.#refillAtMs = Number.POSITIVE_INFINITY;
    } catch {
      this.#refillAtMs = performance.now() + REFILL_PERIOD_MS;
    }
  }

  async #bytes(): Promise<number> {
    return (await stat(this.#path).catch(() => undefined))?.size ?? 0;
  }
}
