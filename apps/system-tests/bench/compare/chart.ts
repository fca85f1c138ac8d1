import type { Row } from './results.js';

const [WIDTH, LEFT, TOP, ROW_HEIGHT, BAR_HEIGHT] = [760, 230, 56, 38, 14];
const TICKS = [0.5, 1, 2, 5, 10, 20, 50];
const SERIES = [
  { key: 'timesHBase', label: "HBase's best setting", color: '#1f6feb' },
  { key: 'timesPostgres', label: 'PostgreSQL', color: '#bf8700' },
] as const;

/** Ratios on a logarithmic axis, so that a bar left of 1x is a loss. */
export function chart(rows: readonly Row[]): string {
  const span = Math.log((TICKS.at(-1) as number) / TICKS[0]);
  const x = (times: number) => Math.round(LEFT + ((WIDTH - LEFT - 40) * Math.log(times / TICKS[0])) / span);
  const bottom = TOP + rows.length * ROW_HEIGHT;
  const text = (at: number, y: number, words: string, more = '') => `<text x="${at}" y="${y}"${more}>${words}</text>`;
  const grid = TICKS.flatMap((tick) => [
    `<path d="M${x(tick)} ${TOP - 6}V${bottom}" stroke="${tick === 1 ? '#57606a' : '#e1e4e8'}"/>`,
    text(x(tick), bottom + 16, `${tick}x`, ' text-anchor="middle"'),
  ]);
  const legend = SERIES.map(({ label, color }, at) => text(x(1) + at * 170, 40, `■ ${label}`, ` fill="${color}"`));
  const bars = rows.flatMap((row, index) => {
    const shown = SERIES.filter(({ key }) => row[key]);
    const middle = TOP + (index + 0.5) * ROW_HEIGHT;
    return [
      text(LEFT - 12, middle + 4, row.measure, ' text-anchor="end"'),
      ...shown.flatMap(({ key, color }, at) => {
        const [times, y] = [row[key] as number, middle + (at - shown.length / 2) * BAR_HEIGHT];
        const [from, to] = [x(Math.min(1, times)), x(Math.max(1, times))];
        return [
          `<rect x="${from}" y="${y}" width="${to - from}" height="${BAR_HEIGHT - 1}" fill="${color}"/>`,
          text(to + 5, y + 11, `${times.toPrecision(2)}x`),
        ];
      }),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 28}" font-family="sans-serif" font-size="13" fill="#24292f">`,
    '<title>How many times better walship is than its peers, on each measure</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(x(1), 20, 'How many times better walship is than', ' font-weight="bold"'),
    ...legend,
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
