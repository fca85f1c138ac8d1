import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, filesIn, readPage } from './markdown.js';

const files = filesIn();
const pages = new Map(files.filter((path) => path.endsWith('.md')).map((path) => [path, readPage(path)]));
const read = (path: string) => readFileSync(join(CHECKOUT, path), 'utf8');
const links = [...pages].flatMap(([page, { links }]) =>
  links
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = decodeURI(link).split('#');
      return { page, link, anchor, target: path ? join(dirname(page), path) : page };
    }),
);

test('every relative link leads to a file, and to a heading if it names one', () => {
  const broken = links.filter(({ target, anchor }) =>
    anchor ? !pages.get(target)?.anchors.includes(anchor) : !existsSync(join(CHECKOUT, target)),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
});

test.each([
  ['README.md', 'docs'],
  ['docs/formats/README.md', 'docs/formats'],
])('%s links to every page of %s', (index, folder) => {
  const linked = [index, ...links.filter(({ page }) => page === index).map(({ target }) => target)];
  expect([...pages.keys()].filter((page) => dirname(page) === folder && !linked.includes(page))).toEqual([]);
});

test('the messages that docs/troubleshooting.md quotes are in the source', () => {
  const source = files.filter((path) => /^(packages\/[^/]+|apps\/cluster)\/src\//.test(path)).map(read);
  const symptoms = read('docs/troubleshooting.md').match(/^\| [^|]+/gm)!;
  const phrases = symptoms.flatMap((cell) => [...cell.matchAll(/“(.+?)”/g)].flatMap(([, quote]) => quote.split('…')));
  expect(phrases.length).toBeGreaterThan(30);
  expect(phrases.filter((phrase) => !source.some((text) => text.includes(phrase.trim())))).toEqual([]);
});
