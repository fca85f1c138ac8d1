import * as fs from 'node:fs';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { toWireError } from '@walship/base';
import type { WorkerReply, WorkerRequest } from './jobs/job-thread.js';
import { runJob } from './jobs/run-job.js';

const port = parentPort as MessagePort;
const running = new Map<number, AbortController>();

port.on('message', async ({ id, job }: WorkerRequest) => {
  if (!job) return running.get(id)?.abort();
  const abort = new AbortController();
  running.set(id, abort);
  const error = await runJob(fs, job, abort.signal).catch(toWireError);
  running.delete(id);
  port.postMessage({ id, error: error ?? undefined } satisfies WorkerReply);
});
