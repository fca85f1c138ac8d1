import { useEffect, useRef, useState } from 'preact/hooks';
import type { Failure } from '../api.js';

const POLL_MS = 1000;
/** Longer than a server takes to give up on its cluster, and say why. */
const ANSWER_MS_MAX = 15_000;
/** An answer is taken for the present this long, whatever keeps the next from coming. */
const FRESH_MS = 6000;

export interface Feed<T> {
  /** The last answer, however old. */
  readonly data?: T;
  readonly receivedAtMs?: number;
  /** Set while `data` must not be taken for the present. */
  readonly trouble?: string;
}

/** Rejects with a sentence for the operator. */
export async function request<T>(path: string, method: 'GET' | 'POST', timeoutMs: number): Promise<T> {
  // The origin leaves out credentials typed into the address, which fetch refuses.
  const url = new URL(path, location.origin + location.pathname);
  const { ok, status, text } = await fetch(url, { method, cache: 'no-store', signal: AbortSignal.timeout(timeoutMs) })
    .then(async (response) => ({ ok: response.ok, status: response.status, text: await response.text() }))
    .catch(() => Promise.reject(new Error('The server of this page does not answer.')));
  if (ok) return JSON.parse(text);
  throw new Error(text.startsWith('{') ? (JSON.parse(text) as Failure).error : text.trim() || `HTTP ${status}.`);
}

/** Follows a path while the page is visible. The function that it returns asks again at once. */
export function useFeed<T>(path: string, pollMs = POLL_MS): [Feed<T>, () => Promise<void>] {
  const [feed, setFeed] = useState<Feed<T> & { path: string }>({ path });
  const refresh = useRef(async (): Promise<void> => {});

  useEffect(() => {
    let [latest, pollTimer, staleTimer] = [0, 0, 0];
    const spoil = (trouble: string): void => setFeed((last) => ({ ...(last.path === path && last), path, trouble }));
    const poll = async (): Promise<void> => {
      clearTimeout(pollTimer);
      const turn = ++latest;
      try {
        const data = await request<T>(path, 'GET', ANSWER_MS_MAX);
        if (turn !== latest) return;
        setFeed({ path, data, receivedAtMs: Date.now() });
        clearTimeout(staleTimer);
        staleTimer = setTimeout(() => spoil('Waiting for the server of this page.'), FRESH_MS + pollMs);
      } catch (error) {
        if (turn !== latest) return;
        clearTimeout(staleTimer);
        spoil((error as Error).message);
      }
      if (!document.hidden) pollTimer = setTimeout(poll, pollMs);
    };
    const onVisibility = (): unknown => document.hidden || poll();
    document.addEventListener('visibilitychange', onVisibility);
    refresh.current = poll;
    void poll();
    return () => {
      latest++;
      clearTimeout(pollTimer);
      clearTimeout(staleTimer);
      document.removeEventListener('visibilitychange', onVisibility);
    };
  }, [path, pollMs]);

  return [feed.path === path ? feed : {}, () => refresh.current()];
}
