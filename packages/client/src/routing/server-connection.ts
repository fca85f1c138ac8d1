import {
  type Body,
  type Channel,
  Connection,
  type CredentialSource,
  type MethodName,
  type Reply,
  type RequestOf,
} from '@walship/wire-protocol';

const CHECKS_PER_SILENCE = 4;
const PATIENCE_FACTOR_MAX = 16;

/**
 * The connection to one server, opened on demand. A cut link looks like a slow call, so while calls wait and nothing
 * arrives it pings, and hangs up if that gets no answer either.
 */
export class ServerConnection implements Channel {
  readonly #server: string;
  readonly #silenceMs: number;
  readonly #credential: CredentialSource;
  #connection: Connection | undefined;
  #timer: NodeJS.Timeout | undefined;
  #bytesRead = 0;
  #silentChecks = 0;
  /** Doubles with each hang-up in a row, so that a large request on a slow link gets through in the end. */
  #patienceFactor = 1;

  constructor(server: string, silenceMs: number, credential: CredentialSource) {
    this.#credential = credential;
    this.#server = server;
    this.#silenceMs = silenceMs;
  }

  call<M extends MethodName>(method: M, request: RequestOf<M>, body?: Body): Promise<Reply<M>> {
    if (!this.#connection || this.#connection.isClosed) {
      this.#connection = new Connection(this.#server, this.#credential());
      this.#bytesRead = 0;
      this.#silentChecks = 0;
    }
    this.#timer ??= setInterval(() => this.#check(), this.#silenceMs / CHECKS_PER_SILENCE);
    return this.#connection.call(method, request, body);
  }

  close(reason?: string): void {
    this.#rest();
    this.#connection?.close(reason);
  }

  #rest(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#silentChecks = 0;
  }

  // Checks are counted, not timed, so that a pause of this process is not blamed on the server.
  #check(): void {
    const connection = this.#connection;
    if (!connection?.callsInFlight) {
      if (!connection?.isClosed) this.#patienceFactor = 1;
      this.#rest();
    } else if (connection.bytesRead !== this.#bytesRead) {
      if (this.#bytesRead > 0) this.#patienceFactor = 1;
      this.#bytesRead = connection.bytesRead;
      this.#silentChecks = 0;
    } else if (++this.#silentChecks === 1) {
      // Any answer moves `bytesRead`, and the next checks deal with none.
      connection.call('ping', {}).catch(() => {});
    } else if (this.#silentChecks >= CHECKS_PER_SILENCE * this.#patienceFactor) {
      this.close(`it was silent for ${this.#silenceMs * this.#patienceFactor} ms`);
      this.#patienceFactor = Math.min(PATIENCE_FACTOR_MAX, this.#patienceFactor * 2);
    }
  }
}
