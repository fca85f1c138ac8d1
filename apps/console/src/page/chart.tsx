import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Point } from '../api.js';
import { BYTES, clockTime, DURATION, ROW_RATE, roundedUp, type Unit, written } from './units.js';

interface Series {
  readonly title: string;
  readonly about: string;
  readonly field: 'lagMs' | 'rowsPerSecond' | 'backlogBytes';
  readonly unit: Unit;
  /** The scale is at least this, so that noise stays flat. */
  readonly topMin: number;
}

export const SERIES = {
  lag: {
    title: 'Lag',
    about: 'The age of the oldest acknowledged edit that the peer lacks.',
    field: 'lagMs',
    unit: DURATION,
    topMin: 1000,
  },
  throughput: {
    title: 'Throughput',
    about: 'Row changes and copied rows that the peer has acknowledged.',
    field: 'rowsPerSecond',
    unit: ROW_RATE,
    topMin: 10,
  },
  backlog: {
    title: 'Backlog',
    about: 'Bytes of log and of copies that have yet to be gone through.',
    field: 'backlogBytes',
    unit: BYTES,
    topMin: 1024 * 1024,
  },
} satisfies Record<string, Series>;

interface PlotProps {
  readonly points: readonly Point[];
  readonly series: Series;
}

/** Both axes run from 0 to 100, over the time that the points cover. */
function scalesOf({ points, series }: PlotProps) {
  const [startMs, endMs] = [points[0]?.fromMs ?? 0, points.at(-1)?.atMs ?? 1];
  const top = roundedUp(Math.max(series.topMin, ...points.map((point) => point[series.field])), series.unit);
  const x = (ms: number): number => (100 * (ms - startMs)) / (endMs - startMs);
  const y = (point: Point): number => 100 - (100 * point[series.field]) / top;
  return { startMs, endMs, top, x, y };
}

/** A time without readings is left blank. */
export function Plot(props: PlotProps): JSX.Element {
  const { x, y } = scalesOf(props);
  const runs: Point[][] = [];
  for (const point of props.points) {
    const run = runs.at(-1);
    if (run?.at(-1)?.atMs === point.fromMs) run.push(point);
    else runs.push([point]);
  }
  const lineOf = (run: Point[]): string =>
    `M${x(run[0].fromMs)} ${y(run[0])}${run.map((point) => `L${x(point.atMs)} ${y(point)}`).join('')}`;
  return (
    <svg class="plot" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path class="area" d={runs.map((run) => `${lineOf(run)}V100H${x(run[0].fromMs)}z`).join('')} />
      <path class="line" d={runs.map(lineOf).join('')} />
    </svg>
  );
}

/** A plot with axes, the peer's state along its foot, and a cursor that follows the pointer or the arrow keys. */
export function Chart(props: PlotProps): JSX.Element {
  const { points, series } = props;
  const { startMs, endMs, top, x } = scalesOf(props);
  const [cursorMs, setCursorMs] = useState<number>();
  const chosen = cursorMs === undefined ? -1 : points.findIndex(({ atMs }) => atMs >= cursorMs);
  const point = points.at(chosen);
  const reading = point && `${clockTime(point.atMs)}: ${written(point[series.field], series.unit)}, ${point.health}`;
  const peak = Math.max(0, ...points.map((each) => each[series.field]));
  const clear = (): void => setCursorMs(undefined);

  return (
    <figure class="card chart">
      <figcaption>
        <h2>{series.title}</h2>
        <span>{point && (chosen < 0 ? `peak ${written(peak, series.unit)}` : reading)}</span>
        <small>{series.about}</small>
      </figcaption>
      <div class="y-axis">
        {[1, 0.5, 0].map((share) => (
          <small key={share}>{written(top * share, series.unit).replace(' rows', '')}</small>
        ))}
      </div>
      <div
        class="canvas"
        role="slider"
        tabIndex={0}
        aria-label={`${series.title} over time`}
        aria-valuemax={points.length - 1}
        aria-valuenow={chosen < 0 ? points.length - 1 : chosen}
        aria-valuetext={reading}
        onPointerMove={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          setCursorMs(startMs + ((endMs - startMs) * (clientX - left)) / width);
        }}
        onKeyDown={({ key }) => {
          const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
          if (step) setCursorMs(points.at(chosen + step)?.atMs);
        }}
        onPointerLeave={clear}
        onBlur={clear}
      >
        <Plot {...props} />
        {points.map(({ fromMs, atMs, health }) => (
          <i key={fromMs} class={`band ${health}`} style={{ left: `${x(fromMs)}%`, right: `${100 - x(atMs)}%` }} />
        ))}
        {point && chosen >= 0 && <i class="cursor" style={{ left: `${x(point.atMs)}%` }} />}
      </div>
      <div class="x-axis">
        {point ? (
          [startMs, (startMs + endMs) / 2, endMs].map((ms) => <small key={ms}>{clockTime(ms)}</small>)
        ) : (
          <small>No readings yet</small>
        )}
      </div>
    </figure>
  );
}
