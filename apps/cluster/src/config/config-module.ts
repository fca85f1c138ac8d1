import { pathToFileURL } from 'node:url';
import { oneLine, SetupError } from '@walship/base';
import type { Sink } from '@walship/replication-sink';
import type { Definition } from './definitions.js';
import { knownDefinition } from './read-settings.js';
import type { Settings } from './settings.js';

/** The default export of `walship.config.js`. */
export interface Config {
  readonly settings?: Settings;
  /** The sinks that a peer may name. Nothing else can make a server load code. */
  readonly sinks?: Readonly<Record<string, Sink>>;
}

/** Gives `walship.config.js` its types, and does nothing else. */
export function defineConfig(config: Config): Config {
  return config;
}

export interface ConfigFile extends Pick<Config, 'sinks'> {
  readonly definitions: readonly Definition[];
}

export async function readConfigModule(path: string): Promise<ConfigFile> {
  const refusal = (cause: string): SetupError =>
    new SetupError('BAD_CONFIG_FILE', `Cannot read the configuration ${path}: ${cause}.`);
  const module = await import(pathToFileURL(path).href).catch((error) => {
    const cause = oneLine(error).replace(/\.$/, '');
    const name = /^Cannot find package '@walship\/([\w-]+)'/.exec(cause)?.[1];
    const advice = `Import 'walship/${name}' where walship is one package. In a clone, keep the file in examples/`;
    throw refusal(name ? `${cause}. ${advice}` : cause);
  });
  if (!isRecord(module.default)) throw refusal('its default export must be an object, such as { settings: {} }');
  const { settings = {}, sinks = {}, ...rest } = module.default;
  const [unknown] = Object.keys(rest);
  if (unknown) throw refusal(`'${unknown}' is not a field of it; settings go under 'settings'`);
  if (!isRecord(settings)) throw refusal("'settings' must be an object of keys and values");
  if (!isRecord(sinks)) throw refusal("'sinks' must be an object of names and sinks");
  for (const [name, sink] of Object.entries(sinks)) {
    if (!isRecord(sink) || typeof sink.write !== 'function') throw refusal(`the sink '${name}' has no write method`);
  }
  const definitions = Object.entries(settings).map(([key, value]) => knownDefinition(key, value, path));
  return { definitions, sinks: sinks as Config['sinks'] };
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
