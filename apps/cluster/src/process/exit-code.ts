import { codeOf } from '@walship/base';

const USAGE_CODES = ['BAD_SETTING', 'BAD_CONFIG_FILE', 'BAD_ARGUMENT', 'BAD_CLUSTER_KEY', 'BAD_CREDENTIAL_FILE'];

export function exitCodeOf(error: unknown): number {
  return USAGE_CODES.includes(codeOf(error) ?? '') ? 2 : 1;
}
