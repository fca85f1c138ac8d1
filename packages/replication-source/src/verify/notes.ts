import { type RequestOf, type ResponseOf, type VerifyStatus, WalshipError } from '@walship/wire-protocol';
import type { PeerStore } from '../peers/peer-store.js';

/** A running verify is heard of every second. */
const ABANDONED_MS = 15_000;
const OUTCOMES = ['running', 'equal', 'different', 'unfinished'];
const TABLE_LENGTH_MAX = 1024;

/** The last word of each peer's verify. Only its client knows how far a run has come. */
export class VerifyNotes {
  readonly #peers: PeerStore;
  #notes: VerifyStatus[] = [];

  constructor(peers: PeerStore) {
    this.#peers = peers;
  }

  async take(request: RequestOf<'noteVerify'>): Promise<ResponseOf<'noteVerify'>> {
    const { id, outcome, table, share, goodRows, badRows } = request;
    const isSound =
      OUTCOMES.includes(outcome) &&
      (table === null || (typeof table === 'string' && table.length <= TABLE_LENGTH_MAX)) &&
      [share, goodRows, badRows].every(Number.isFinite);
    if (!isSound) throw new WalshipError('BAD_REQUEST', 'A note on a verify needs an outcome, a share and two counts.');
    const atMs = Date.now();
    const peers = await this.#peers.list();
    // Only the notes of peers that exist are kept, which bounds them.
    this.#notes = peers.flatMap(({ id: each, identity }) =>
      each === id
        ? { peerIdentity: identity, atMs, outcome, table, share, goodRows, badRows }
        : this.#notes.filter(({ peerIdentity }) => peerIdentity === identity),
    );
    return {};
  }

  status(): VerifyStatus[] {
    return this.#notes.map((note) =>
      note.outcome === 'running' && Date.now() - note.atMs > ABANDONED_MS ? { ...note, outcome: 'unfinished' } : note,
    );
  }
}
