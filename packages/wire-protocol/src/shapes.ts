/** Describes the types of values that come off the wire as anything, in a way that the compiler holds to their interfaces. */
import { shown } from '@walship/base';

interface Misfit {
  /** The way down to the value, such as `.families[0].name`. */
  readonly at: string;
  readonly wanted: string;
  readonly value: unknown;
}

/** Gives the first place where a value is not a `T`. It allocates nothing for one that is. */
export type Shape<T> = ((value: unknown) => Misfit | undefined) & { readonly exactly?: (value: T) => T };
type FieldShapes<T> = { readonly [K in keyof Required<T>]: Shape<T[K]> };

export function shape<T>(wanted: string, fits: (value: T) => boolean): Shape<T> {
  return (value) => (fits(value as T) ? undefined : { at: '', wanted, value });
}

export function oneOf<const T>(...choices: readonly T[]): Shape<T> {
  return shape(`one of ${choices.join(', ')}`, (value) => choices.includes(value));
}

export function optional<T>(inner: Shape<T>): Shape<T | undefined> {
  return (value) => (value === undefined ? undefined : inner(value));
}

export function orNull<T>(inner: Shape<T>): Shape<T | null> {
  return (value) => (value === null ? undefined : inner(value));
}

export function listOf<T>(item: Shape<T>, least = 0, most = Number.POSITIVE_INFINITY): Shape<readonly T[]> {
  const wanted = Number.isFinite(most) ? `a list of ${least} to ${most}` : 'a list';
  return (value) => {
    if (!Array.isArray(value) || value.length < least || value.length > most) return { at: '', wanted, value };
    for (let index = 0; index < value.length; index++) {
      const misfit = item(value[index]);
      if (misfit) return below(`[${index}]`, misfit);
    }
    return undefined;
  };
}

export function mapOf<T>(item: Shape<T>): Shape<Readonly<Record<string, T>>> {
  return (value) => {
    if (!isMap(value)) return { at: '', wanted: 'a map', value };
    for (const key in value) {
      const misfit = item(value[key]);
      if (misfit) return below(`[${shown(key)}]`, misfit);
    }
    return undefined;
  };
}

/** Other fields are let through, since a newer sender may have more. */
export function fields<T>(shapes: NoInfer<FieldShapes<T>>): Shape<T> {
  const [names, inner] = [Object.keys(shapes), Object.values<Shape<never>>(shapes as never)];
  return (value) => {
    if (!isMap(value)) return { at: '', wanted: 'a map', value };
    for (let index = 0; index < names.length; index++) {
      const misfit = inner[index](value[names[index]]);
      if (misfit) return below(`.${names[index]}`, misfit);
    }
    return undefined;
  };
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !(Symbol.iterator in value) && !(value instanceof Date);
}

function below(step: string, misfit: Misfit): Misfit {
  return { ...misfit, at: step + misfit.at };
}
