// The process that runs the cases. It takes stints from its parent, and writes each case's number to a file first.
import { on } from 'node:events';
import { openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { Random } from '@walship/testkit';
import { judge, watchBuffers } from './judge.js';
import type { Message, Stint, TargetMaker } from './target.js';

const [catalogue, progressPath] = process.argv.slice(2);
const stints = on(process, 'message');
const progress = openSync(progressPath, 'r+');
const tell = (message: Message): Promise<unknown> => new Promise((resolve) => process.send?.(message, resolve));
process.on('disconnect', () => process.exit());
const { TARGETS }: { TARGETS: Record<string, TargetMaker> } = await import(catalogue);
// What a target leaves behind when it is killed goes with the parent's folder.
process.env.TMPDIR = dirname(progressPath);
watchBuffers();

for await (const [stint] of stints) {
  const { target: name, seed, first, cases }: Stint = stint;
  const target = await TARGETS[name]();
  let accepted = 0;
  for (let index = first; index < first + cases; index++) {
    writeSync(progress, String(index).padEnd(12), 0);
    const verdict = await judge(target, target.input(new Random(Math.imul(seed, 0x9e37_79b1) + index)));
    if (verdict === 'accepted') accepted++;
    else if (verdict !== 'refused') await tell({ fault: { index, ...verdict } });
  }
  await target.close?.();
  await tell({ accepted });
}
