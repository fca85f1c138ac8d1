import { fileURLToPath } from 'node:url';
import type { Host } from './host.js';
import type { Services } from './services.js';

const MAIN = fileURLToPath(new URL('remote-main.ts', import.meta.url));
const TSCONFIG = fileURLToPath(new URL('../../../../tsconfig.json', import.meta.url));

export interface Request {
  readonly id: number;
  readonly method: string;
  readonly args: unknown[];
}

export interface Response {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: unknown;
}

type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<Awaited<R>> : never;
};
export type RemoteService<Name extends keyof Services> = Remote<InstanceType<Services[Name]>>;

/** Makes one of the `Services` in a process on `host`, and calls its methods over a pipe, which no cut affects. */
export function startRemote<Name extends keyof Services>(
  host: Host,
  service: Name,
  ...args: ConstructorParameters<Services[Name]>
): RemoteService<Name> {
  const tsx = fileURLToPath(new URL('../../../../node_modules/tsx/dist/loader.mjs', import.meta.url));
  const child = host.start([process.execPath, '--import', tsx, MAIN, service, JSON.stringify(args)], {
    env: { ...process.env, TSX_TSCONFIG_PATH: TSCONFIG },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  const waiting = new Map<number, (response: Omit<Response, 'id'>) => void>();
  let lastId = 0;
  child.on('message', (response: Response) => waiting.get(response.id)?.(response));
  child.on('close', () => {
    for (const settle of waiting.values())
      settle({ error: new Error(`${service} on ${host.name} ended:\n${host.log}`) });
  });
  const call = (method: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const id = ++lastId;
      waiting.set(id, ({ value, error }) => {
        waiting.delete(id);
        if (error) reject(error);
        else resolve(value);
      });
      child.send({ id, method, args } satisfies Request, (error) => error && reject(error));
    });
  return new Proxy({} as RemoteService<Name>, {
    get:
      (_, method: string) =>
      (...args: unknown[]) =>
        call(method, args),
  });
}
