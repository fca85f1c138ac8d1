import type { JSX } from 'preact';
import type { Health } from '../api.js';

export const WORST_FIRST: readonly Health[] = ['stalled', 'unknown', 'paused', 'moving', 'idle'];

/** Each state has a shape of its own, so that none rests on colour. */
const SHAPES: Record<Health, string> = {
  idle: 'M3.2 8.4l3.2 3.2 6.4-7',
  moving: 'M3.2 3.8L7.4 8l-4.2 4.2M8.8 3.8L13 8l-4.2 4.2',
  stalled: 'M8 2l6.5 11.6h-13zM8 6.8v2.4M8 11.4v.1',
  paused: 'M5.5 3.5v9M10.5 3.5v9',
  unknown: 'M5 5.5a3 3 0 1 1 4.4 2.7c-.9.5-1.4 1-1.4 1.9M8 13.2v.1',
};

export function HealthIcon({ health }: { health: Health }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[health]} />
    </svg>
  );
}

export function Badge({ health, label }: { health: Health; label?: string }): JSX.Element {
  return (
    <span class={`badge ${health}`}>
      <HealthIcon health={health} />
      {label ?? health[0].toUpperCase() + health.slice(1)}
    </span>
  );
}

export function worstFirst<T extends { health: Health }>(peers: readonly T[]): T[] {
  return peers.toSorted((a, b) => WORST_FIRST.indexOf(a.health) - WORST_FIRST.indexOf(b.health));
}
