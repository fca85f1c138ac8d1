/** Faults in a sink's target, while the source runs or is stopped. */
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Estate } from './estate.js';
import { conclude, pickStop, prepare, type StateFault } from './fault.js';
import { DAMAGES, type Damage, damageFile, listFiles } from './files.js';
import { Operator } from './operator.js';
import { ARCHIVE, type MarkedTarget } from './targets.js';
import { TABLE } from './work.js';

export function targetFaults(target: MarkedTarget): StateFault[] {
  const fault = (name: string, run: StateFault['run']): StateFault => ({ name: `${target.name} target ${name}`, run });
  const damages = target.name === ARCHIVE ? ([...DAMAGES, 'one file deleted'] as const) : [];
  return [
    fault('rolled back', (estate) => rollBack(estate, target)),
    fault('emptied', (estate) => empty(estate, target)),
    fault('cloned in its place', (estate) => cloneInPlace(estate, target)),
    ...damages.map((damage) => fault(damage, (estate) => damageArchive(estate, target, damage))),
  ];
}

async function perhapsStop(estate: Estate): Promise<void> {
  if (estate.random.chance(0.5)) await estate.source.stop(pickStop(estate));
}

/** Sometimes there is nothing left to ship, and the source must look by itself. */
async function perhapsWrite({ random, work, source }: Estate): Promise<void> {
  if (random.chance(0.5) && source.isRunning) await work.run(source, 2);
}

async function rollBack(estate: Estate, target: MarkedTarget): Promise<boolean> {
  const isHot = estate.random.chance(0.5);
  let restore = isHot ? undefined : await target.copy();
  const paused = await prepare(estate, {
    async meanwhile() {
      restore ??= await target.copy();
    },
  });
  await perhapsStop(estate);
  estate.journal.note(
    `FAULT in the ${target.name} target: rolled back to a copy made ${isHot ? 'amid writes' : 'at rest'}`,
  );
  await restore?.();
  await perhapsWrite(estate);
  await conclude(estate, new Operator(estate), { isHarmless: true, paused });
  return true;
}

async function empty(estate: Estate, target: MarkedTarget): Promise<boolean> {
  const paused = await prepare(estate, {});
  await perhapsStop(estate);
  const restore = await target.copy();
  estate.journal.note(`FAULT in the ${target.name} target: emptied`);
  await target.empty();
  await perhapsWrite(estate);
  const operator = new Operator(estate, { putBack: { run: restore }, prefersPutBack: estate.random.chance(0.5) });
  // Only an archive waits for its volume. The others are refilled without a word from the operator.
  await conclude(estate, operator, { isHarmless: target.name !== ARCHIVE, paused });
  return true;
}

/** The copy is written to, and may be refilled. Then the original is back. */
async function cloneInPlace(estate: Estate, target: MarkedTarget): Promise<boolean> {
  const { work, source, peer, journal } = estate;
  const restore = await target.copy();
  const paused = await prepare(estate, {});
  const restoreOriginal = await target.copy();
  journal.note(`FAULT in the ${target.name} target: an older copy takes its place`);
  await restore();
  await work.run(source, 2);
  const operator = new Operator(estate);
  await operator.settle([peer, source]);
  await perhapsStop(estate);
  journal.note(`the original ${target.name} target is back`);
  await restoreOriginal();
  await perhapsWrite(estate);
  await conclude(estate, operator, { isHarmless: true, paused });
  return true;
}

/** No server reads an old segment again. So a restore must give the right rows, or refuse and have `--check` say why. */
async function damageArchive(
  estate: Estate,
  target: MarkedTarget,
  damage: Damage | 'one file deleted',
): Promise<boolean> {
  const { bed, random, journal, source, peer } = estate;
  const folder = target.folder as string;
  const paused = await prepare(estate, {});
  await perhapsStop(estate);
  const names = (await listFiles(folder)).filter((name) => /\.(segment|checkpoint)$/.test(name));
  const history = names
    .map((name) => name.split('/')[0])
    .sort()
    .at(-1);
  const inUse = names.filter((name) => name.startsWith(`${history}/`));
  // The newest files are the ones that a server looks at.
  const kind = random.pick(['.segment', '.checkpoint']);
  const ofKind = inUse.filter((name) => name.endsWith(kind));
  const name = random.chance(0.4) ? ofKind.at(-1) : random.pick(ofKind);
  if (!name) return false;
  const path = join(folder, name);
  const bytes = await readFile(path);
  const done =
    damage === 'one file deleted' ? await rm(path).then(() => 'deleted') : await damageFile(path, damage, random);
  journal.note(`FAULT in the archive: ${name} ${done}`);
  await perhapsWrite(estate);

  const putBack = { run: () => writeFile(path, bytes) };
  const operator = new Operator(estate, { putBack });
  await operator.settle([peer, source]);
  if (!(await Promise.resolve(target.read(TABLE)).then(Boolean, () => false))) {
    const { code, stdout } = await bed.run(['restore', folder, '--check']);
    journal.note(`a restore is refused, and --check exits with ${code}: ${stdout}`);
    journal.seen.add('restores refused');
    if (code !== 1) journal.violate('no silent difference', `A restore is refused, but --check passes: ${stdout}`);
    await putBack.run();
  }
  await conclude(estate, operator, { paused });
  // Left damaged, it could meet a later fault.
  await putBack.run();
  return true;
}
