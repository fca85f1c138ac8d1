import { type Family, seconds } from './family.js';

/** The library's own collectors are left out: they would sample the event loop a hundred times a second, for ever. */
export const PROCESS_FAMILIES: readonly Family<NodeJS.Process>[] = [
  ['process_start_time_seconds', 'When the process started.', () => seconds(performance.timeOrigin)],
  [
    'process_cpu_seconds_total',
    'CPU time of all threads.',
    ({ cpuUsage }) => {
      const { user, system } = cpuUsage();
      return (user + system) / 1e6;
    },
  ],
  ['process_resident_memory_bytes', 'Resident memory.', ({ memoryUsage }) => memoryUsage.rss()],
  ['nodejs_heap_size_used_bytes', "The main thread's heap in use.", ({ memoryUsage }) => memoryUsage().heapUsed],
  [
    'nodejs_eventloop_active_seconds_total',
    'Time that the event loop was busy. At a rate near 1 the server is saturated.',
    () => seconds(performance.eventLoopUtilization().active),
  ],
];
