type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the servers use. */
export interface Logger {
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}
