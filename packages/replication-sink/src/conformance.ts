import { messageOf } from '@walship/base';
import { CHECKS } from './conformance/checks.js';
import { type SetUp, Trial } from './conformance/trial.js';

export type { SetUp, SinkUnderTest, TargetCell, TargetRow } from './conformance/trial.js';

export interface SinkCheck {
  readonly name: string;
  /** Rejects, saying what the target got wrong. */
  run(): Promise<void>;
}

/** The checks one by one, for a test runner. Each calls `setUp` once, and uses table names of its own. */
export function sinkChecks<State>(setUp: SetUp<State>): SinkCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    async run() {
      const trial = new Trial(await setUp());
      try {
        await check(trial);
      } finally {
        await trial.end();
      }
    },
  }));
}

/** Runs every check, and resolves with their names. Rejects with an `AggregateError` that names each that failed. */
export async function checkSink<State>(setUp: SetUp<State>): Promise<string[]> {
  const checks = sinkChecks(setUp);
  const failures: Error[] = [];
  for (const { name, run } of checks) {
    await run().catch((cause) => failures.push(new Error(`${name}: ${messageOf(cause)}`, { cause })));
  }
  if (failures.length === 0) return checks.map(({ name }) => name);
  const heading = `The sink failed ${failures.length} of ${checks.length} checks.`;
  throw new AggregateError(failures, [heading, ...failures.map(messageOf)].join('\n'));
}
