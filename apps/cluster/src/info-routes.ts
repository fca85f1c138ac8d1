import { consoleApp } from '@walship/console-api';
import type { MetricSources } from '@walship/metrics';
import type { Role } from '@walship/wire-protocol';
import { Hono } from 'hono';

/** What a server's info port serves. */
export function infoApp(parts: MetricSources): Hono {
  const app = new Hono();
  app.get('/healthz', async (context) => {
    const trouble = parts.trouble();
    if (trouble) return context.text(`${trouble}\n`, 503);
    // Still 200: a probe that took the server away would stop its reads and shipping too, and free nothing.
    return context.text((await parts.isDiskFull()) ? 'disk full\n' : 'ok\n');
  });
  app.get('/metrics', async () => (await import('@walship/metrics')).scrape(parts));
  app.route('/', consoleApp(parts.recorder));
  app.notFound((context) => context.text('not found\n', 404));
  return app;
}

/** Looking needs `read` and changing needs `admin`, so a new route is guarded without being named here. */
export function infoRoleFor(method: string, path: string): Role | null {
  if (method !== 'GET' && method !== 'HEAD') return 'admin';
  return path === '/healthz' ? null : 'read';
}
