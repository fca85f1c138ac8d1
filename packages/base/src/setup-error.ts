export type SetupErrorCode =
  // The command line or the configuration is wrong.
  | 'BAD_SETTING'
  | 'BAD_CONFIG_FILE'
  | 'BAD_ARGUMENT'
  // The data folder cannot be used with this cluster key.
  | 'WRONG_DATA_DIR'
  | 'BAD_DATA_DIR'
  | 'OUTDATED_STATE'
  | 'DATA_LOST'
  | 'SERVERS_RUNNING'
  | 'BAD_SECURITY_DIR'
  | 'CANNOT_LISTEN'
  | 'NO_COORDINATOR'
  // An import or export cannot go on.
  | 'BAD_LINE'
  | 'BAD_INPUT'
  | 'IMPORT_STOPPED'
  | 'CANNOT_EXPORT';

/** Why a cluster could not be configured or started, or a command could not finish. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
  readonly code: SetupErrorCode;

  constructor(code: SetupErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

export function oneLine(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).trim().replace(/\s*\n\s*/g, ' ');
}
