import { badArgument, type Position, ShellError } from './errors.js';
import { callMethod, methodNames } from './methods.js';
import { countedItems, itemsOf } from './sequences.js';
import { suggestion } from './suggestion.js';
import type { Block, Call, Node } from './syntax.js';
import {
  checkLength,
  type Hash,
  isInteger,
  isTruthy,
  quoted,
  Range,
  stringOf,
  TableReference,
  type Value,
} from './values.js';

/** What the language leaves to the program around it. */
export interface Host {
  /** Runs a command, or a method of a table reference. Gives undefined if there is none of that name. */
  call(
    name: string,
    args: Value[],
    table: TableReference | undefined,
    at: Position,
  ): Value | Promise<Value> | undefined;
  names(onTable: boolean): Iterable<string>;
  /** The constants that stand for their own names. */
  readonly constants: ReadonlySet<string>;
  /** Awaited now and then in a loop, so that it can be interrupted. */
  pause(): Promise<unknown>;
}

/** Evaluation is a generator that yields only when it must wait, so most statements make no promise at all. */
type Steps<T> = Generator<Promise<unknown>, T, unknown>;

const ITERATIONS_PER_PAUSE = 4096;
const LOOPS = ['for', 'each', 'each_with_index', 'map', 'collect', 'select'];

export class Interpreter {
  readonly variables = new Map<string, Value>();
  readonly #host: Host;
  #iterations = 0;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The value of the last statement. */
  run(statements: readonly Node[]): Value | Promise<Value> {
    const steps = this.#sequence(statements);
    const first = steps.next();
    return first.done ? first.value : finish(steps, first.value);
  }

  *#sequence(nodes: readonly Node[]): Steps<Value> {
    let value: Value = null;
    for (const node of nodes) value = yield* this.#evaluate(node);
    return value;
  }

  *#evaluate(node: Node): Steps<Value> {
    try {
      switch (node.type) {
        case 'literal':
          return node.value;
        case 'variable':
        case 'constant':
          return this.#lookUp(node.name);
        case 'assign': {
          const value = yield* this.#evaluate(node.value);
          this.variables.set(node.name, value);
          return value;
        }
        case 'if':
          return yield* this.#evaluate(isTruthy(yield* this.#evaluate(node.test)) ? node.yes : node.no);
        case '&&':
        case '||': {
          const left = yield* this.#evaluate(node.items[0]);
          return isTruthy(left) === (node.type === '||') ? left : yield* this.#evaluate(node.items[1]);
        }
        case '..':
        case '...': {
          const [first, last] = yield* this.#values(node.items);
          return new Range(first, last, node.type === '...');
        }
        case 'string': {
          let text = '';
          for (const part of yield* this.#values(node.items)) text += stringOf(part);
          checkLength(text.length);
          return text;
        }
        case 'sequence':
          return yield* this.#sequence(node.items);
        case 'array':
          return yield* this.#values(node.items);
        case 'hash':
          return yield* this.#hash(node.items);
        case 'call':
          return yield* this.#call(node);
      }
    } catch (error) {
      if (error instanceof ShellError) error.position ??= node.at;
      throw error;
    }
  }

  *#values(nodes: readonly Node[]): Steps<Value[]> {
    const values: Value[] = [];
    for (const node of nodes) {
      // Most arguments are literals or variables, which need no generator of their own.
      const known = node.type === 'literal' ? node.value : node.type === 'variable' && this.variables.get(node.name);
      values.push(known || (yield* this.#evaluate(node)));
    }
    return values;
  }

  *#hash(items: readonly Node[]): Steps<Hash> {
    const hash: Hash = new Map();
    for (let index = 0; index < items.length; index += 2) {
      const node = items[index];
      // Any constant may be a key: the command knows its options, and so gives the better error.
      const isOption = node.type === 'constant' && !this.variables.has(node.name);
      const key = isOption ? node.name : yield* this.#evaluate(node);
      if (typeof key !== 'string' && !isInteger(key)) {
        throw new ShellError('BAD_ARGUMENT', `${quoted(key)} cannot be a key. Use a name or a string.`, node.at);
      }
      if (hash.has(String(key))) throw new ShellError('BAD_ARGUMENT', `${quoted(key)} is given twice.`, node.at);
      hash.set(String(key), yield* this.#evaluate(items[index + 1]));
    }
    return hash;
  }

  #lookUp(name: string): Value {
    const value = this.variables.get(name);
    if (value !== undefined) return value;
    if (this.#host.constants.has(name)) return name;
    throw new ShellError('BAD_NAME', `${name} has no value. For the text, write '${name}' in quotes.`);
  }

  *#call(node: Call): Steps<Value> {
    const { name, block } = node;
    const receiver = node.receiver && (yield* this.#evaluate(node.receiver));
    const args = yield* this.#values(node.args);
    if (block) {
      if (receiver === undefined) throw badArgument(`${name} takes no block. See help 'language' for loops.`);
      return yield* this.#loop(receiver, name, args, block);
    }
    if (receiver === undefined || receiver instanceof TableReference) {
      const result = this.#host.call(name, args, receiver, node.at);
      if (result !== undefined) return result instanceof Promise ? ((yield result) as Value) : result;
    }
    const result = receiver === undefined ? undefined : callMethod(receiver, name, args);
    if (result === undefined) throw this.#unknownCall(receiver, name, args);
    return result;
  }

  #unknownCall(receiver: Value | undefined, name: string, args: readonly Value[]): ShellError {
    if (receiver === undefined) {
      const hint = suggestion(name, [...this.#host.names(false), ...this.variables.keys()]);
      const message = `Unknown command or variable '${name}'.${hint || ' Put text in quotes, or try help.'}`;
      return new ShellError('BAD_NAME', message);
    }
    const names = receiver instanceof TableReference ? [...this.#host.names(true)] : methodNames(receiver);
    if (names.includes(name) || !/^\w/.test(name)) {
      const operands = args.length > 0 ? ` with ${args.map(quoted).join(', ')}` : '';
      return badArgument(`Cannot apply ${name.replace('@', '')} to ${quoted(receiver)}${operands}.`);
    }
    const hint = LOOPS.includes(name) ? ' It needs a block.' : suggestion(name, names) || " See help 'language'.";
    return new ShellError('BAD_NAME', `Cannot call '${name}' on ${quoted(receiver)}.${hint}`);
  }

  *#loop(receiver: Value, name: string, args: readonly Value[], { parameters, body }: Block): Steps<Value> {
    const items = LOOPS.includes(name) && args.length === 0 ? itemsOf(receiver) : countedItems(receiver, name, args);
    if (!items) throw badArgument(`Cannot loop with '${name}' on ${quoted(receiver)}. See help 'language'.`);
    const { variables } = this;
    // A block's parameters are its own, but the variable of a `for` outlives it.
    const hidden = name === 'for' ? [] : parameters.map((parameter) => [parameter, variables.get(parameter)] as const);
    const results: Value[] | undefined = ['map', 'collect', 'select'].includes(name) ? [] : undefined;
    let index = 0;
    try {
      for (const item of items) {
        const spread = parameters.length > 1 && Array.isArray(item) ? item : [item];
        const given = name === 'each_with_index' ? [item, index++] : spread;
        for (let at = 0; at < parameters.length; at++) variables.set(parameters[at], given[at] ?? null);
        const value = yield* this.#sequence(body);
        if (results && name !== 'select') checkLength(results.push(value));
        else if (results && isTruthy(value)) checkLength(results.push(item));
        if (++this.#iterations % ITERATIONS_PER_PAUSE === 0) yield this.#host.pause();
      }
    } finally {
      for (const [parameter, value] of hidden) {
        if (value === undefined) variables.delete(parameter);
        else variables.set(parameter, value);
      }
    }
    return results ?? receiver;
  }
}

async function finish(steps: Steps<Value>, first: Promise<unknown>): Promise<Value> {
  for (let waiting = first; ; ) {
    const step = await waiting.then(
      (value) => steps.next(value),
      (error) => steps.throw(error),
    );
    if (step.done) return step.value;
    waiting = step.value;
  }
}
