import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { type Address, formatAddress } from '../cluster-key.js';
import { CoordError, isCoordError } from '../errors.js';
import { FrameSplitter, type Reader, Writer } from '../protocol/jute.js';
import { Opcode, PASSWORD_BYTES, Status, Xid } from '../protocol/messages.js';
import { authFrame, dial, type Login } from './login.js';

// Servers do not limit replies, and a list of children can be far larger than any request.
const REPLY_BYTES_MAX = 64 * 1024 * 1024;
const GREETING_BYTES_MAX = 256;
const PING = new Writer().int(Xid.ping).int(Opcode.ping).frame();

/** What identifies a session to a server. Whoever has them can end it. */
export interface Credentials {
  readonly id: string;
  readonly password: string;
}

export interface Handshake extends Credentials {
  /** In a server's answer, zero or less means that the session has expired. */
  readonly timeoutMs: number;
}

export interface Offer extends Handshake {
  readonly lastZxid: number;
  readonly login: Login | undefined;
}

export class HangUp extends Error {
  override readonly message = 'the server hung up';
}

interface LinkListener {
  /** Called once the server has also taken the login. */
  onHandshake(answer: Handshake): void;
  onFrame(frame: Reader): void;
  /** Called once, unless `destroy` came first. `wasRefused` if dialling again at once is of no use. */
  onDrop(cause: Error, wasRefused: boolean): void;
}

/** One connection to one server: the handshake, the login, pings, and noticing silence. */
export class ClientSocket {
  readonly #socket: Socket;
  readonly #listener: LinkListener;
  readonly #frames = new FrameSplitter();
  readonly #address: string;
  readonly #tokens: readonly string[];
  /** The server's answer, while the login is under way. */
  #answer: Handshake | undefined;
  #silence: NodeJS.Timeout;
  #ping: NodeJS.Timeout | undefined;
  #wasAccepted = false;
  #isOver = false;

  constructor(address: Address, offer: Offer, patienceMs: number, listener: LinkListener) {
    this.#address = formatAddress(address);
    this.#tokens = offer.login?.tokens ?? [];
    this.#listener = listener;
    this.#silence = this.#dropAfter(patienceMs);
    const socket = dial(address, offer.login, patienceMs);
    this.#socket = socket
      .on(socket instanceof TLSSocket ? 'secureConnect' : 'connect', () => {
        this.#wasAccepted = true;
      })
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('error', (error) => this.drop(this.#explain(error), !this.#wasAccepted))
      .on('close', () => this.drop(new HangUp()));
    const hello = new Writer().int(0).long(offer.lastZxid).int(offer.timeoutMs).sessionId(offer.id);
    this.#socket.write(hello.bytes(Buffer.from(offer.password, 'hex')).bool(false).frame());
  }

  send(frame: Buffer): void {
    // Requests made in one turn of the event loop leave in one system call.
    if (!this.#socket.writableCorked) {
      this.#socket.cork();
      process.nextTick(() => this.#socket.uncork());
    }
    this.#socket.write(frame);
    this.#ping?.refresh();
  }

  drop(cause: Error, wasRefused = false): void {
    if (this.#isOver) return;
    this.destroy();
    this.#listener.onDrop(cause, wasRefused);
  }

  destroy(): void {
    this.#isOver = true;
    clearTimeout(this.#silence);
    clearTimeout(this.#ping);
    this.#socket.destroy();
  }

  #explain({ code, message }: NodeJS.ErrnoException): Error {
    if (code === 'ECONNREFUSED') return new Error('connection refused');
    if (this.#wasAccepted && code === 'ECONNRESET') return new HangUp();
    if (this.#wasAccepted || !(this.#socket instanceof TLSSocket)) return new Error(code ?? message);
    if (!this.#socket.authorizationError) return new Error(`${code ?? message} while setting up TLS`);
    const cause = `The certificate of the coordinator at ${this.#address} is not trusted (${message})`;
    return new CoordError(
      'UNTRUSTED_CERTIFICATE',
      `${cause}. Use that cluster's credential, or renew the certificate.`,
    );
  }

  #refuse(cause: string): void {
    this.drop(new CoordError('UNAUTHENTICATED', `The coordinator at ${this.#address} ${cause}.`), true);
  }

  #dropAfter(silenceMs: number): NodeJS.Timeout {
    return setTimeout(() => this.drop(new Error(`no answer in ${Math.round(silenceMs)} ms`)), silenceMs);
  }

  #receive(chunk: Buffer): void {
    if (this.#ping) this.#silence.refresh();
    this.#frames.push(chunk);
    try {
      while (!this.#isOver) {
        const frame = this.#frames.next(this.#ping ? REPLY_BYTES_MAX : GREETING_BYTES_MAX);
        if (!frame) return;
        if (this.#answer) this.#finishLogin(frame, this.#answer);
        else if (this.#ping) this.#listener.onFrame(frame);
        else this.#finishHandshake(frame);
      }
    } catch (error) {
      if (!isCoordError(error, 'MALFORMED')) throw error;
      this.drop(this.#ping ? error : new Error("it does not speak ZooKeeper's protocol"), !this.#ping);
    }
  }

  #finishHandshake(frame: Reader): void {
    const [_protocolVersion, timeoutMs, id] = [frame.int(), frame.int(), frame.sessionId()];
    const password = frame.bytes().toString('hex');
    // Other bytes, such as an echo of our own, must not be taken for word that the session has expired.
    if (password.length !== PASSWORD_BYTES * 2) throw new CoordError('MALFORMED', 'The handshake has no password.');
    if (timeoutMs === Status.authFailed) {
      this.#refuse('needs TLS and a credential, and none was given');
      return;
    }
    clearTimeout(this.#silence);
    // The last third of the timeout is left for finding another server.
    this.#silence = this.#dropAfter((Math.max(timeoutMs, 0) * 2) / 3);
    this.#ping = setTimeout(() => this.send(PING), Math.max(timeoutMs, 0) / 3);
    if (timeoutMs <= 0 || this.#tokens.length === 0) {
      this.#listener.onHandshake({ id, password, timeoutMs });
      return;
    }
    this.#answer = { id, password, timeoutMs };
    // A server judges the tokens together, at the next request.
    for (const frame of [...this.#tokens.map(authFrame), PING]) this.send(frame);
  }

  #finishLogin(frame: Reader, answer: Handshake): void {
    const [xid, _zxid, status] = [frame.int(), frame.long(), frame.int()];
    if (status === Status.authFailed) {
      this.#refuse('refuses the credential, which is wrong, expired or revoked. Get a new one');
    } else if (xid === Xid.ping) {
      this.#answer = undefined;
      this.#listener.onHandshake(answer);
    }
  }
}
