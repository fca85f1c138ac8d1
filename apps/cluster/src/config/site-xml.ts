import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { oneLine, SetupError } from '@walship/base';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import type { Definition } from './definitions.js';

/** An element as the parser gives it in document order: `{ tag: children, ':@': attributes }`. */
type ParsedNode = Record<string, unknown> & { readonly ':@'?: Record<string, string> };

interface Element {
  readonly tag: string;
  readonly attributes: Record<string, string | undefined>;
  readonly children: ParsedNode[];
}

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  removeNSPrefix: true,
  ignorePiTags: true,
  parseTagValue: false,
  trimValues: false,
  // Without this, numeric character references are left as written.
  htmlEntities: true,
});

/** The properties of a Hadoop configuration file, in order, with its includes spliced in. */
export function readSiteXml(path: string, includers: readonly string[] = []): Definition[] {
  if (includers.includes(resolve(path))) throw refusal(path, 'it includes itself');
  const [root, ...others] = elementsOf(parse(path));
  // An included file may also be one bare property.
  if (others.length > 0 || (root?.tag !== 'configuration' && !(includers.length > 0 && root?.tag === 'property'))) {
    throw refusal(path, 'it must hold one <configuration> element');
  }
  return definitionsOf(root, path, [...includers, resolve(path)]);
}

function parse(path: string): ParsedNode[] {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
    const verdict = XMLValidator.validate(text);
    if (verdict === true) return parser.parse(text);
    throw new Error(`line ${verdict.err.line} is not well-formed UTF-8 XML: ${verdict.err.msg.replace(/\.$/, '')}`);
  } catch (error) {
    throw refusal(path, oneLine(error));
  }
}

function definitionsOf(element: Element, path: string, includers: readonly string[]): Definition[] {
  const within = (parent: Element): Definition[] =>
    elementsOf(parent.children).flatMap((child) => definitionsOf(child, path, includers));
  const child = (tag: string): Element | undefined => elementsOf(element.children).findLast((each) => each.tag === tag);

  if (element.tag === 'configuration') return within(element);
  if (element.tag === 'include') {
    const included = resolve(dirname(path), element.attributes.href ?? '');
    const fallback = child('fallback');
    return fallback && !existsSync(included) ? within(fallback) : readSiteXml(included, includers);
  }
  if (element.tag !== 'property') throw refusal(path, `<${element.tag}> stands where a <property> belongs`);

  const field = (tag: string): string =>
    (child(tag)?.children.map((node) => node['#text'] ?? '') ?? [element.attributes[tag]]).join('');
  const [key, text] = [field('name').trim(), field('value')];
  if (!key && text.trim()) throw refusal(path, `the property with the value '${text.trim()}' has no <name>`);
  return [{ key, text: text.trim() ? text : undefined, origin: path, isFinal: field('final').trim() === 'true' }];
}

function elementsOf(nodes: readonly ParsedNode[]): Element[] {
  return nodes.flatMap(({ ':@': attributes = {}, ...rest }) =>
    Object.entries(rest)
      .filter(([tag]) => !/^[#?]/.test(tag))
      .map(([tag, children]) => ({ tag, attributes, children: children as ParsedNode[] })),
  );
}

function refusal(path: string, cause: string): SetupError {
  return new SetupError('BAD_CONFIG_FILE', `Cannot read the configuration ${path}: ${cause}.`);
}
