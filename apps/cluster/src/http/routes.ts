import type { Role } from '@walship/wire-protocol';
import { Hono } from 'hono';
import { consoleApp } from '../console/app.js';
import type { Recorder } from '../console/recorder.js';

export interface InfoParts {
  readonly recorder: Recorder;
  /** Why the server cannot serve, or nothing if it can. */
  trouble(): string | undefined;
}

/** What a server's info port serves. */
export function infoApp(parts: InfoParts): Hono {
  const app = new Hono();
  app.get('/healthz', (context) => {
    const trouble = parts.trouble();
    return context.text(`${trouble ?? 'ok'}\n`, trouble ? 503 : 200);
  });
  app.route('/', consoleApp(parts.recorder));
  app.notFound((context) => context.text('not found\n', 404));
  return app;
}

/** Looking needs `read` and changing needs `admin`, so a new route is guarded without being named here. */
export function infoRoleFor(method: string, path: string): Role | null {
  if (method !== 'GET' && method !== 'HEAD') return 'admin';
  return path === '/healthz' ? null : 'read';
}
