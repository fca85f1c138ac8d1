import type { Operation, Session } from '@walship/coord';
import { paths, type TrashRecord } from '../state/records.js';
import { commit, createNode } from '../state/znodes.js';

/**
 * Keeps each of a region's files in the trash from before it is created until it is committed, and again once it is
 * replaced. So whatever a crash leaves behind is named there, and the sweeper never has to guess.
 */
export class RegionTrash {
  readonly #session: Session;
  readonly #region: string;
  readonly #folder: string;
  readonly #server: string;

  constructor(session: Session, place: { region: string; folder: string; server: string }) {
    this.#session = session;
    this.#region = place.region;
    this.#folder = place.folder;
    this.#server = place.server;
  }

  async beforeCreate(file: string): Promise<void> {
    await commit(this.#session, this.#add(file, this.#server));
  }

  async afterDelete(file: string): Promise<void> {
    await this.#session.deleteTree(this.#pathOf(file));
  }

  /** What to commit with a new list of files. A shared one is left to the sweeper, which knows who else uses it. */
  changesFor(before: readonly string[], after: readonly string[], isShared: (file: string) => boolean): Operation[] {
    const added = after.filter((file) => !before.includes(file));
    const replaced = before.filter((file) => !after.includes(file));
    return [
      ...added.map((file): Operation => ({ type: 'delete', path: this.#pathOf(file) })),
      ...replaced.map((file) => this.#add(file, isShared(file) ? undefined : this.#server)),
    ];
  }

  #add(file: string, owner: string | undefined): Operation {
    return createNode(this.#pathOf(file), { folder: this.#folder, file, owner } satisfies TrashRecord);
  }

  #pathOf(file: string): string {
    return paths.trashedFile(this.#region, file);
  }
}
