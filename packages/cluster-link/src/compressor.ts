import { promisify } from 'node:util';
import { deflateRaw } from 'node:zlib';
import { Mutex } from '@walship/base';
import { lengthOf } from './record-group.js';

const deflate = promisify(deflateRaw);
/** Small chunks keep each job short, since the log's syncs use the same threads. */
const DEFLATE_OPTIONS = { level: 1, chunkSize: 32 * 1024 };
/** A smaller body is neither timed nor compressed. */
const BODY_BYTES_MIN = 64 * 1024;
/** A body that is answered this soon has not waited for the link. */
const PROMPT_MS = 20;
/** In each cycle the first bodies go as they are, since only those show what the link can carry. */
const TIMED_BODIES = 6;
const CYCLE_BODIES = 512;
/** What each cycle hopes for at first: 80% saved, at 50 MB/s. Each body moves that halfway to what it showed. */
const BEST_EFFECT: Effect = { savedShare: 0.8, msPerByte: 1 / 50_000 };

interface Effect {
  readonly savedShare: number;
  readonly msPerByte: number;
}

type Send<T> = (body: readonly Buffer[], deflated?: true) => Promise<T>;

/** Compresses the bodies for one peer for as long as that saves more time on the link than it takes. */
export class Compressor {
  #bodies = 0;
  /** Of the bodies in flight as they were. */
  #plainBytes = 0;
  #timed = 0;
  /** The best that this cycle has seen. */
  #linkBytesPerMs = 0;
  #effect = BEST_EFFECT;
  /** One body is compressed at a time. */
  readonly #turns = new Mutex();

  send<T>(body: readonly Buffer[], send: Send<T>): Promise<T> {
    const bytes = lengthOf(body);
    if (bytes < BODY_BYTES_MIN) return send(body);
    if (++this.#bodies % CYCLE_BODIES === 0) {
      this.#timed = 0;
      this.#linkBytesPerMs = 0;
      this.#effect = BEST_EFFECT;
    }
    if (!this.#pays()) return this.#sendPlain(body, bytes, send);
    const deflated = this.#turns.run(async () => (this.#pays() ? this.#deflate(body, bytes) : undefined));
    return deflated.then((small) => (small ? send([small], true) : this.#sendPlain(body, bytes, send)));
  }

  #pays(): boolean {
    const { savedShare, msPerByte } = this.#effect;
    return this.#timed >= TIMED_BODIES && savedShare / this.#linkBytesPerMs > msPerByte;
  }

  async #sendPlain<T>(body: readonly Buffer[], bytes: number, send: Send<T>): Promise<T> {
    this.#plainBytes += bytes;
    // It shares the link with those before it.
    const sharedBytes = this.#plainBytes;
    const startMs = performance.now();
    try {
      const answer = await send(body);
      const tookMs = performance.now() - startMs;
      this.#linkBytesPerMs = Math.max(this.#linkBytesPerMs, tookMs < PROMPT_MS ? Infinity : sharedBytes / tookMs);
      this.#timed++;
      return answer;
    } finally {
      this.#plainBytes -= bytes;
    }
  }

  /** Undefined if that would be no smaller. */
  async #deflate(body: readonly Buffer[], bytes: number): Promise<Buffer | undefined> {
    const startMs = performance.now();
    const deflated = await deflate(Buffer.concat(body, bytes), DEFLATE_OPTIONS);
    const { savedShare, msPerByte } = this.#effect;
    // A pause of this process must not end compression for a whole cycle.
    const tookMsPerByte = Math.min((performance.now() - startMs) / bytes, 2 * msPerByte);
    this.#effect = {
      savedShare: (savedShare + 1 - deflated.length / bytes) / 2,
      msPerByte: (msPerByte + tookMsPerByte) / 2,
    };
    return deflated.length < bytes ? deflated : undefined;
  }
}
