import { closest, distance } from 'fastest-levenshtein';
import { SetupError } from '../errors.js';
import { type Definition, Definitions } from './definitions.js';
import { SETTING_ENTRIES, SETTINGS, type Settings, type SettingValues } from './settings.js';

/** For walship's own sources. Only `hbase-site.xml` may hold keys that mean nothing here. */
export function knownDefinition(key: string, value: unknown, origin: string): Definition {
  if (Object.hasOwn(SETTINGS, key)) return { key, text: value === undefined ? undefined : String(value), origin };
  const nearest = closest(key, Object.keys(SETTINGS));
  const next =
    distance(key, nearest) <= key.length / 3 ? `Did you mean ${nearest}?` : "'walship server --help' lists them.";
  throw new SetupError('BAD_SETTING', `There is no setting '${key}' (from ${origin}). ${next}`);
}

export function readSettings(definitions: Definitions): SettingValues {
  const entries = SETTING_ENTRIES.map(([key, setting]) => {
    const given = definitions.get(key);
    if (!given) return [key, setting.default];
    const text = given.text.trim();
    const value = setting.type.parse(text);
    if (value !== undefined) return [key, value];
    throw new SetupError(
      'BAD_SETTING',
      `${key} (from ${given.origin}) must be ${setting.type.expected}, not '${text}'.`,
    );
  });
  return Object.fromEntries(entries);
}

export function checkSettings(settings: Settings, origin: string): SettingValues {
  const definitions = new Definitions();
  for (const [key, value] of Object.entries(settings)) definitions.add(knownDefinition(key, value, origin));
  return readSettings(definitions);
}
