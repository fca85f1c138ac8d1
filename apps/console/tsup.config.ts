import { readFileSync } from 'node:fs';
import type { Options } from 'tsup';
import { bundle } from '../../tsup.base.js';

const preactLicense = readFileSync(new URL('node_modules/preact/LICENSE', import.meta.url), 'utf8');

const page: Options = {
  entry: ['index.html', 'icon.svg', 'main.tsx', 'style.css'].map((name) => `src/page/${name}`),
  outDir: 'dist/page',
  tsconfig: 'src/page/tsconfig.json',
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: `/*! Includes Preact.\n${preactLicense}*/` },
  format: 'esm',
  platform: 'browser',
  target: 'es2022',
  minify: true,
  clean: true,
  silent: true,
};

// The two build at once, so the outer folder's cleaning must leave the page alone.
export default [{ ...bundle('src/index.ts'), clean: ['!page/**'] }, page];
