import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { NO_BYTES } from '../bytes.js';
import { WalshipError } from '../errors.js';
import type {
  Answer,
  Body,
  CallContext,
  Channel,
  Handler,
  Handlers,
  MethodName,
  Reply,
  RequestOf,
} from '../messages/methods.js';
import { formatServerName } from '../server-name.js';
import { partsOf } from './frames.js';
import { peekMagic } from './opening.js';
import { type Dispatcher, ServedConnection } from './served-connection.js';

export interface ListenOptions {
  readonly host: string;
  /** 0 takes a free one. */
  readonly port: number;
}

/** Serves the methods given to `handle`. It is also a `Channel` to itself, which skips the socket. */
export class RpcServer implements Dispatcher, Channel {
  /** `host,port,startcode`. */
  readonly name: string;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  readonly #handlers = new Map<string, Handler<MethodName>>([['ping', () => ({})]]);
  readonly #otherProtocols = new Map<string, (socket: Socket) => void>();
  readonly #closing = new AbortController();
  readonly #ownContext: CallContext = { signal: this.#closing.signal };

  static async listen({ host, port }: ListenOptions): Promise<RpcServer> {
    const server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 });
    try {
      await once(server.listen(port, host), 'listening');
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
      throw new WalshipError(
        'PORT_IN_USE',
        `Port ${port} on ${host} is in use. Stop what holds it, or choose another.`,
      );
    }
    return new RpcServer(server, host);
  }

  private constructor(server: Server, host: string) {
    this.name = formatServerName({ host, port: (server.address() as AddressInfo).port, startCode: Date.now() });
    this.#server = server;
    server.on('connection', (socket) => {
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
      socket.on('error', () => socket.destroy());
      peekMagic(socket, (magic) => {
        const serve = this.#otherProtocols.get(magic);
        if (serve) serve(socket);
        else new ServedConnection(socket, this);
      });
    });
    // A failed accept, as when descriptors run out, costs one caller its connection and must not stop the server.
    server.on('error', () => {});
  }

  handle(handlers: Partial<Handlers>): void {
    for (const [method, handler] of Object.entries(handlers))
      this.#handlers.set(method, handler as Handler<MethodName>);
  }

  /** Hands `serve` each socket whose first four bytes are `magic`, with those still unread. `close` ends it too. */
  accept(magic: string, serve: (socket: Socket) => void): void {
    this.#otherProtocols.set(magic, serve);
  }

  dispatch(
    method: string,
    request: unknown,
    body: Buffer,
    context: CallContext,
  ): Answer<MethodName> | Promise<Answer<MethodName>> {
    const handler = this.#handlers.get(method);
    if (!handler) throw new WalshipError('UNSUPPORTED', `Server ${this.name} has no method '${method}'.`);
    return handler(request as RequestOf<MethodName>, body, context);
  }

  async call<M extends MethodName>(method: M, request: RequestOf<M>, body: Body = NO_BYTES): Promise<Reply<M>> {
    const answer = await this.dispatch(method, request, joined(body), this.#ownContext);
    return { ...answer, body: joined(answer.body ?? NO_BYTES) } as Reply<M>;
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort(new WalshipError('NOT_SERVING', `Server ${this.name} is stopping.`));
    const closed = once(this.#server.close(), 'close');
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }
}

function joined(body: Body): Buffer {
  const parts = partsOf(body);
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}
