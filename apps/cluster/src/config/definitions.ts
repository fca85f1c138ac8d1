// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Hadoop writes its variables as ${name}.
import { homedir, tmpdir, userInfo } from 'node:os';
import { SetupError } from '@walship/base';

/** One `key = text` from a file or the command line, not yet interpreted. */
export interface Definition {
  readonly key: string;
  /** Undefined where a file names the key and gives it no value. */
  readonly text: string | undefined;
  /** The file or option that it came from. */
  readonly origin: string;
  readonly isFinal?: boolean;
}

const SUBSTITUTIONS_MAX = 20;
const VARIABLE = /\$\{([^}$\s]+)\}/;

/** The Java system properties that configuration files commonly refer to. */
const SYSTEM_PROPERTIES = new Map<string, () => string>([
  ['user.name', () => userInfo().username],
  ['user.home', homedir],
  ['user.dir', () => process.cwd()],
  ['java.io.tmpdir', tmpdir],
]);

/** Definitions under Hadoop's rules: the last wins unless an earlier one is final, and `${name}` expands on reading. */
export class Definitions {
  readonly #byKey = new Map<string, Definition>();
  readonly #finalOrigins = new Map<string, string>();

  constructor() {
    this.add({ key: 'hbase.tmp.dir', text: '${java.io.tmpdir}/hbase-${user.name}', origin: 'the defaults' });
  }

  add(definition: Definition): void {
    if (this.#finalOrigins.has(definition.key)) return;
    if (definition.text !== undefined) this.#byKey.set(definition.key, definition);
    if (definition.isFinal) this.#finalOrigins.set(definition.key, definition.origin);
  }

  /** As `add`, for what a person has just typed and would not expect to be ignored. */
  override(definition: Definition): void {
    const file = this.#finalOrigins.get(definition.key);
    if (file) throw new SetupError('BAD_SETTING', `${definition.key} is marked final in ${file}. Change it there.`);
    this.add(definition);
  }

  get keys(): string[] {
    return [...this.#byKey.keys()];
  }

  /** The definition in force, expanded. Hadoop leaves an unknown variable as written, which no setting here can mean. */
  get(key: string): { text: string; origin: string } | undefined {
    let { text, origin = '' } = this.#byKey.get(key) ?? {};
    if (text === undefined) return undefined;
    for (let substitutions = 1; ; substitutions++) {
      const match = VARIABLE.exec(text);
      if (!match) return { text, origin };
      const value = this.#variable(match[1]);
      if (value === undefined || substitutions === SUBSTITUTIONS_MAX) {
        const fault = value === undefined ? 'which is not defined' : 'which never finishes expanding';
        throw new SetupError('BAD_SETTING', `${key} (from ${origin}) refers to ${match[0]}, ${fault}.`);
      }
      text = text.replace(VARIABLE, () => value);
    }
  }

  #variable(name: string): string | undefined {
    const [, variable, operator, fallback] = /^env\.(.+?)(?:(:?-)(.*))?$/.exec(name) ?? [];
    if (!variable) return SYSTEM_PROPERTIES.get(name)?.() ?? this.#byKey.get(name)?.text;
    return operator === ':-' ? process.env[variable] || fallback : (process.env[variable] ?? fallback);
  }
}
