import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { scratchFolder } from '@walship/testkit';

const MiB = 2 ** 20;

/** The hardware, and what no program on it can exceed. */
export async function describeMachine(): Promise<string> {
  const whole = (value: number) => Math.round(value).toLocaleString('en-US');
  const hardware = `${cpus().length} cores of ${cpus()[0].model}, ${whole(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;
  const syncs = `${whole(syncedWritesPerSecond(200, 5000))} small synced appends/s`;
  const disk = `${whole(8 * syncedWritesPerSecond(8 * MiB, 128))} MiB/s to disk`;
  return `${hardware}: ${syncs}, ${disk}, ${whole(await loopbackMiBPerSecond())} MiB/s over loopback.`;
}

function syncedWritesPerSecond(bytes: number, writes: number): number {
  using scratch = scratchFolder();
  const [file, data, startMs] = [openSync(join(scratch.path, 'file'), 'a'), randomBytes(bytes), performance.now()];
  for (let write = 0; write < writes; write++) {
    writeSync(file, data);
    fdatasyncSync(file);
  }
  closeSync(file);
  return (writes * 1000) / (performance.now() - startMs);
}

async function loopbackMiBPerSecond(): Promise<number> {
  const chunks = Array<Buffer>(2048).fill(randomBytes(MiB));
  const server = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const startMs = performance.now();
  await pipeline(chunks, connect((server.address() as AddressInfo).port, '127.0.0.1'));
  server.close();
  return (chunks.length * 1000) / (performance.now() - startMs);
}
