import { DEFAULT_REPLICATION_SETTINGS } from '@walship/peers';
import { defaultRegionServerSettings } from '@walship/region-server';
import { DEFAULT_RECEIVER_SETTINGS } from '@walship/replication-receiver';
import { SETTING_ENTRIES } from './settings.js';

interface SettingReference {
  readonly key: string;
  readonly default: string | number | boolean | undefined;
  readonly expected: string;
  readonly about: string;
}

/** Every setting as people read it. This is apart from the table because the defaults load the whole server. */
export const SETTINGS_REFERENCE: readonly SettingReference[] = SETTING_ENTRIES.map(([key, setting]) => ({
  key,
  default:
    setting.default ??
    (setting.server && defaultRegionServerSettings[setting.server]) ??
    (setting.source && DEFAULT_REPLICATION_SETTINGS[setting.source]) ??
    (setting.receiver && DEFAULT_RECEIVER_SETTINGS[setting.receiver]),
  expected: setting.type.expected,
  about: setting.about,
}));

export function settingsAsText(): string {
  const entries = SETTINGS_REFERENCE.map((each) => `  ${each.key}=${each.default ?? ''}\n      ${each.about}`);
  return ['', 'Settings, with their defaults (times are milliseconds, sizes are bytes):', ...entries].join('\n');
}
