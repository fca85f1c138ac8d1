/** The benchmark's HTTP clients. A row has one cell of 100 bytes. */
import { type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

export interface Order {
  readonly port: number;
  readonly workload: keyof typeof WORKLOADS;
  readonly rows: number;
}

type Call = (method: string, path: string, body?: object) => Promise<IncomingMessage>;

const CONNECTIONS = 32;
const Cell = [{ column: btoa('f:value'), $: btoa('v'.repeat(100)) }];

const keyOf = (row: number): string => `row${String(row).padStart(9, '0')}`;
const keysFrom = (first: number, length: number): string[] => Array.from({ length }, (_, at) => keyOf(first + at));

async function inParallel(rows: number, rowsEach: number, send: (keys: string[]) => Promise<unknown>): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < rows) {
      next += rowsEach;
      await send(keysFrom(next - rowsEach, rowsEach));
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, work));
}

function puts(rowsEach: number): (call: Call, rows: number) => Promise<void> {
  return (call, rows) =>
    inParallel(rows, rowsEach, (keys) =>
      call('PUT', '/t/rows', { Row: keys.map((key) => ({ key: btoa(key), Cell })) }),
    );
}

const WORKLOADS = {
  putMany: puts(1000),
  put: puts(1),
  get: (call: Call, rows: number) => inParallel(rows, 1, ([key]) => call('GET', `/t/${key}`)),
  multiGet: (call: Call, rows: number) =>
    inParallel(rows, 100, (keys) => call('GET', `/t/multiget?row=${keys.join('&row=')}`)),
  async scanner(call: Call) {
    const { pathname } = new URL((await call('PUT', '/t/scanner', { batch: 1000 })).headers.location as string);
    while ((await call('GET', pathname)).statusCode === 200);
    await call('DELETE', pathname);
  },
  scan: (call: Call) => call('GET', '/t/*'),
};

process.on('message', ({ port, workload, rows }: Order) => {
  const call: Call = async (method, path, body) => {
    const options = { host: '127.0.0.1', port, method, path, headers: { 'content-type': 'application/json' } };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(options, resolve).on('error', reject).end(JSON.stringify(body)),
    );
    const answer = await buffer(response);
    if ((response.statusCode as number) >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return response;
  };
  WORKLOADS[workload](call, rows).then(
    () => process.send?.(''),
    (error) => process.send?.(String(error)),
  );
});
