import { connect, isIP, Socket } from 'node:net';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import { fromWireError, messageOf, WalshipError, type WireError } from '../errors.js';
import type { Body, Channel, MethodName, Reply, RequestOf } from '../messages/methods.js';
import { parseServerName } from '../server-name.js';
import type { Credential } from './credential.js';
import { CONNECTION_CALL_ID, type Frame, FrameKind, FrameReader, PREAMBLE, writeFrame } from './frames.js';
import { staysOnMachine } from './opening.js';

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 10_000;
const CALL_ID_MAX = 2 ** 30;

interface PendingCall {
  resolve(reply: never): void;
  reject(error: unknown): void;
}

/**
 * One socket to one region server, with any number of calls in flight. It never reconnects and sets no deadline on a
 * call: its owner closes it when the server is gone or silent.
 */
export class Connection implements Channel {
  readonly #server: string;
  readonly #socket: Socket;
  readonly #reader = new FrameReader();
  readonly #pending = new Map<number, PendingCall>();
  #lastCallId = CONNECTION_CALL_ID;
  #connected = false;
  #closed = false;
  /** Why it was turned away, which every later call is told too. */
  #refusal: WalshipError | undefined;

  /** With a credential it speaks TLS. Without one, it only dials this machine. */
  constructor(server: string, credential?: Credential) {
    const { host, port } = parseServerName(server);
    this.#server = server;
    if (!credential && !staysOnMachine(host)) {
      this.#socket = new Socket();
      this.#refuse(new WalshipError('UNAUTHENTICATED', `Server ${server} needs a credential, and none was given.`));
      return;
    }
    const socket = credential ? dialTls(host, port, credential) : connect({ host, port });
    this.#socket = socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
    socket.setTimeout(CONNECT_TIMEOUT_MS, () => this.close('it did not accept the connection in time'));
    socket.on(credential ? 'secureConnect' : 'connect', () => {
      this.#connected = true;
      socket.setTimeout(0);
    });
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    socket.on('error', (error) => {
      if (!(socket as TLSSocket).authorizationError) return this.close(error.message);
      const next = "Use a credential from that cluster, or have 'walship security renew' run there.";
      const message = `The certificate of server ${server} is not trusted (${error.message}). ${next}`;
      this.#refuse(new WalshipError('UNTRUSTED_CERTIFICATE', message));
    });
    socket.on('close', () => this.close('it closed the connection'));
    socket.write(PREAMBLE);
    // Ports get reused, even by another cluster, so say who is expected.
    writeFrame(socket, CONNECTION_CALL_ID, FrameKind.hello, { server, tokens: credential?.tokens });
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  /** Rises for as long as the server is heard from. */
  get bytesRead(): number {
    return this.#socket.bytesRead;
  }

  get callsInFlight(): number {
    return this.#pending.size;
  }

  call<M extends MethodName>(method: M, request: RequestOf<M>, body?: Body): Promise<Reply<M>> {
    return new Promise((resolve, reject) => {
      if (this.#refusal) throw this.#refusal;
      if (this.#closed) throw new WalshipError('UNREACHABLE', `The connection to server ${this.#server} is closed.`);
      this.#lastCallId = (this.#lastCallId % CALL_ID_MAX) + 1;
      writeFrame(this.#socket, this.#lastCallId, FrameKind.request, [method, request], body);
      this.#pending.set(this.#lastCallId, { resolve, reject });
    });
  }

  /** Fails the calls in flight, saying `reason`. */
  close(reason = 'this side closed the connection'): void {
    if (this.#closed) return;
    this.#fail(
      this.#connected
        ? new WalshipError('CONNECTION_LOST', `Lost server ${this.#server}: ${reason}.`)
        : new WalshipError('UNREACHABLE', `Cannot reach server ${this.#server}: ${reason}.`),
    );
  }

  #refuse(error: WalshipError): void {
    this.#refusal = error;
    this.#fail(error);
  }

  #fail(error: WalshipError): void {
    this.#closed = true;
    this.#socket.destroy();
    for (const call of this.#pending.values()) call.reject(error);
    this.#pending.clear();
  }

  #receive(chunk: Buffer): void {
    this.#reader.push(chunk);
    try {
      for (let frame = this.#reader.next(); frame; frame = this.#reader.next()) this.#settle(frame);
    } catch (error) {
      this.close(messageOf(error));
    }
  }

  #settle({ callId, kind, envelope, body }: Frame): void {
    if (callId === CONNECTION_CALL_ID) {
      this.#refuse(fromWireError(envelope as WireError));
      return;
    }
    const call = this.#pending.get(callId);
    if (kind === FrameKind.error) call?.reject(fromWireError(envelope as WireError));
    else call?.resolve(Object.assign(envelope as object, { body }) as never);
    this.#pending.delete(callId);
  }
}

/** What is written waits for the certificate to be checked, and no variable of the environment turns that check off. */
function dialTls(host: string, port: number, { ca }: Credential): TLSSocket {
  const servername = isIP(host) ? undefined : host;
  return connectTls({ host, port, servername, ca, minVersion: 'TLSv1.3', rejectUnauthorized: true });
}
