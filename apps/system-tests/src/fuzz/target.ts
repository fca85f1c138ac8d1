import type { Random } from '@walship/testkit';

/** One parser. It passes a case by returning, or by throwing one of the product's own errors. */
export interface Target {
  /** Makes a case from `random` alone, so that any one can be repeated. */
  input(random: Random): Buffer;
  parse(input: Buffer): unknown;
  /** The limit that the format states, where it lets a short input claim a large buffer. */
  readonly bufferBytesMax?: number;
  close?(): unknown;
}

export type TargetMaker = () => Target | Promise<Target>;

/** Cases `first` up to `first + cases` of one target. */
export interface Stint {
  readonly target: string;
  readonly seed: number;
  readonly first: number;
  readonly cases: number;
}

export interface Fault {
  readonly index: number;
  readonly problem: string;
}

/** What the process that runs the cases says. */
export type Message = { readonly fault: Fault } | { readonly accepted: number };
