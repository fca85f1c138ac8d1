import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import GithubSlugger from 'github-slugger';
import { marked, type Token } from 'marked';

export const CHECKOUT: string = fileURLToPath(new URL('../../..', import.meta.url));
const NOT_OURS = /^(\..*|node_modules|dist|walship-data)$/;

/** The checkout's own files below `folder`, as paths from its root. */
export function filesIn(folder = ''): string[] {
  return readdirSync(join(CHECKOUT, folder), { withFileTypes: true })
    .filter(({ name }) => !NOT_OURS.test(name))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));
}

/** A Markdown file, read as GitHub reads it. */
export function readPage(path: string) {
  const page = { links: [] as string[], anchors: [] as string[], blocks: [] as { language: string; code: string }[] };
  const slugger = new GithubSlugger();
  marked.walkTokens(marked.lexer(readFileSync(join(CHECKOUT, path), 'utf8')), (token) => {
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href);
    if (token.type === 'heading') page.anchors.push(slugger.slug(textOf(token)));
    if (token.type === 'code') page.blocks.push({ language: token.lang ?? '', code: token.text });
  });
  return page;
}

function textOf(token: Token): string {
  return 'tokens' in token && token.tokens ? token.tokens.map(textOf).join('') : 'text' in token ? token.text : '';
}
