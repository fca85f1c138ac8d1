import { SetupError } from '@walship/base';
import { describeRefused, refusedAmong, restrictionOn } from '@walship/cells';
import { closest, distance } from 'fastest-levenshtein';
import { type Definition, Definitions } from './definitions.js';
import { SETTING_ENTRIES, SETTINGS, type Settings, type SettingValues } from './settings.js';

/** For walship's own sources. Only `hbase-site.xml` may hold keys that mean nothing here. */
export function knownDefinition(key: string, value: unknown, origin: string): Definition {
  if (Object.hasOwn(SETTINGS, key) || isDottedRestriction(key)) {
    return { key, text: value === undefined ? undefined : String(value), origin };
  }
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
  const settings: SettingValues = Object.fromEntries(entries);
  refuseIgnoredRestrictions(definitions, settings['hbase.regionserver.hostname']);
  return settings;
}

/** All at once, since a secured HBase's file has many. */
function refuseIgnoredRestrictions(definitions: Definitions, listenHost: string): void {
  const refused = definitions.keys.filter(isDottedRestriction).flatMap((key) => {
    const { text = '', origin } = definitions.get(key) ?? {};
    const found = refusedAmong('settings', { [key]: text }, listenHost);
    return found.map((each) => ({ ...each, what: `${each.what} (from ${origin})` }));
  });
  if (refused.length > 0) throw new SetupError('BAD_SETTING', `${describeRefused(refused)} Remove what is named.`);
}

/** The names without a dot are attributes, which mean nothing as settings. */
function isDottedRestriction(key: string): boolean {
  return key.includes('.') && restrictionOn(key) !== undefined;
}

export function checkSettings(settings: Settings, origin: string): SettingValues {
  const definitions = new Definitions();
  for (const [key, value] of Object.entries(settings)) definitions.add(knownDefinition(key, value, origin));
  return readSettings(definitions);
}
