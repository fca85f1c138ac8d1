import type { Random } from '@walship/testkit';
import type { Installation, Surroundings } from './installation.js';
import type { Keepsakes } from './keepsakes.js';
import type { MarkedTarget } from './targets.js';
import type { Work } from './work.js';

export const PEER_ID = 'peer';

/** All that one run has set up. */
export interface Estate extends Surroundings {
  readonly random: Random;
  readonly work: Work;
  readonly keepsakes: Keepsakes;
  readonly source: Installation;
  readonly peer: Installation;
  readonly targets: readonly MarkedTarget[];
}

export function peerIdsOf({ targets }: Estate): string[] {
  return [PEER_ID, ...targets.map(({ name }) => name)];
}
