import { noticeFor } from '@walship/peer-link';
import { owedFamilies, withFamilies } from '@walship/peers';
import type { EditRecord, Peer } from '@walship/wire-protocol';
import { EditDecoder } from './edit-decoder.js';

export interface Selection {
  /** Cut down to the families that are owed. */
  readonly owed: EditRecord[];
  /** How many edit records were looked at. */
  readonly read: number;
}

const decoder = new EditDecoder();

/** What a peer is owed of some log records, among the tables that `wants` accepts. */
export function select(peer: Peer, records: readonly Buffer[], wants: (table: string) => boolean): Selection {
  const owed: EditRecord[] = [];
  let read = 0;
  let judged: EditRecord | undefined;
  let families: readonly string[] | undefined;
  for (const bytes of records) {
    const record = decoder.decode(bytes);
    if (!record) {
      const notice = peer.sink === undefined ? undefined : noticeFor(peer, bytes);
      if (notice && wants(notice.table)) {
        owed.push(notice);
        read++;
      }
      continue;
    }
    // Records share this array only if they agree in all that decides the verdict.
    if (record.scoped !== judged?.scoped) {
      judged = record;
      families = wants(record.table) ? owedFamilies(peer, record) : undefined;
    }
    if (!families) continue;
    read++;
    const part = withFamilies(record, families);
    if (part) owed.push(part);
  }
  return { owed, read };
}
