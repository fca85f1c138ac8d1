import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** About what Linux, with its default buffers, lets one TCP connection have on its way. */
const WINDOW_BYTES = 3 * 1024 * 1024;

export interface LinkShape {
  readonly roundTripMs: number;
  readonly bytesPerSecond: number;
}

/** A loopback port that forwards to another as a long link would: late, at a shared rate, and within TCP's window. */
export class LongLink {
  shape: LinkShape = { roundTripMs: 0, bytesPerSecond: Number.POSITIVE_INFINITY };
  /** Towards the target. */
  carriedBytes = 0;
  readonly #server = createServer({ noDelay: true }).unref();
  #freeAtMs = 0;

  static async start(targetPort: number): Promise<LongLink> {
    const link = new LongLink();
    link.#server.on('connection', (near) => {
      const far = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
      link.#forward(near, far, (bytes) => link.#transmit(bytes));
      link.#forward(far, near, () => performance.now());
    });
    await once(link.#server.listen(0, '127.0.0.1'), 'listening');
    return link;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** When the last of these bytes will have left. */
  #transmit(bytes: number): number {
    this.carriedBytes += bytes;
    this.#freeAtMs = Math.max(performance.now(), this.#freeAtMs) + (1000 * bytes) / this.shape.bytesPerSecond;
    return this.#freeAtMs;
  }

  #forward(from: Socket, to: Socket, leavesAtMs: (bytes: number) => number): void {
    const chunks: Buffer[] = [];
    let unacknowledgedBytes = 0;
    const acknowledge = (bytes: number): void => {
      unacknowledgedBytes -= bytes;
      if (unacknowledgedBytes < WINDOW_BYTES) from.resume();
    };
    // Timers may fire out of order, so each passes on the oldest chunk.
    const arrive = (): void => {
      const chunk = chunks.shift() as Buffer;
      to.write(chunk, () => after(this.shape.roundTripMs / 2, () => acknowledge(chunk.length)));
    };
    from.on('error', () => {}).on('close', () => to.destroy());
    from.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      unacknowledgedBytes += chunk.length;
      if (unacknowledgedBytes >= WINDOW_BYTES) from.pause();
      after(leavesAtMs(chunk.length) + this.shape.roundTripMs / 2 - performance.now(), arrive);
    });
  }
}

function after(ms: number, work: () => void): void {
  if (ms <= 0) work();
  else setTimeout(work, Math.ceil(ms));
}
