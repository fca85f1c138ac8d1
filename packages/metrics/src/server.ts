import type { StatsFs } from 'node:fs';
import type { FolderGate } from '@walship/security';
import type { RegionStatus, RpcServer, ServerStatus } from '@walship/wire-protocol';
import { type Family, type Sample, seconds } from './family.js';

function byTable(figure: (region: RegionStatus) => number): (status: ServerStatus) => Sample[] {
  return ({ regions }) => {
    const totals = new Map<string, number>();
    for (const region of regions) totals.set(region.table, (totals.get(region.table) ?? 0) + figure(region));
    return [...totals].map(([table, total]) => [{ table }, total]);
  };
}

export const SERVER_FAMILIES: readonly Family<ServerStatus>[] = [
  ['walship_server_info', "Always 1. Its labels are the server's.", ({ name, version }) => [[{ name, version }, 1]]],
  ['walship_master', '1 on the server that has the master role.', ({ isMaster }) => +isMaster],
  ['walship_server_problems', 'Problems that `walship status` lists for it.', ({ problems }) => problems.length],
  ['walship_written_rows_total', "Clients' row mutations.", ({ work }) => work.rowsWritten],
  ['walship_applied_rows_total', 'Row mutations from other clusters.', ({ work }) => work.rowsApplied],
  ['walship_get_rows_total', 'Rows asked for by key.', ({ work }) => work.rowsGot],
  ['walship_scan_pages_total', 'Pages of scans, those of copies and verify included.', ({ work }) => work.scanPages],
  ['walship_log_syncs_total', 'Groups of records made durable.', ({ work }) => work.logSyncs],
  ['walship_log_sync_seconds_total', 'Time spent writing and syncing the log.', ({ work }) => seconds(work.logSyncMs)],
  ['walship_log_written_bytes_total', 'Bytes made durable in the log.', ({ work }) => work.logBytes],
  ['walship_flushes_total', 'Flushes done.', ({ work }) => work.flushes],
  ['walship_flushed_bytes_total', 'The size of the files that flushes wrote.', ({ work }) => work.flushedBytes],
  ['walship_compactions_total', 'Compactions done.', ({ work }) => work.compactions],
  ['walship_compacted_bytes_total', 'The size of the files that compactions wrote.', ({ work }) => work.compactedBytes],
  ['walship_store_errors_total', 'Failed flushes, compactions and file deletions.', ({ work }) => work.storeErrors],
  [
    'walship_scrubbed_bytes_total',
    'What the background check of store files has read.',
    ({ work }) => work.scrubbedBytes,
  ],
  [
    'walship_damaged_store_files',
    'Files of its regions that are known to be damaged or missing.',
    ({ regions, damage }) =>
      [...new Set(regions.map(({ table }) => table))].map((table) => [
        { table },
        new Set(damage.filter((each) => each.table === table).map(({ file }) => file)).size,
      ]),
  ],
  ['walship_regions', 'Regions that it serves.', byTable(() => 1)],
  ['walship_memstore_bytes', 'Unflushed edits of its regions.', byTable(({ memstoreBytes }) => memstoreBytes)],
  ['walship_store_files', 'Files of its regions.', byTable(({ files }) => files)],
  ['walship_store_file_bytes', 'The size of the files of its regions.', byTable(({ fileBytes }) => fileBytes)],
];

interface Capacity {
  readonly disk: StatsFs | undefined;
  readonly isFull: boolean | undefined;
  readonly refusals: RpcServer['refusals'];
}

export const CAPACITY_FAMILIES: readonly Family<Capacity>[] = [
  [
    'walship_disk_free_bytes',
    'Free space for the data folder. Servers share it.',
    ({ disk }) => disk && disk.bavail * disk.bsize,
  ],
  [
    'walship_disk_size_bytes',
    'The size of the filesystem of the data folder.',
    ({ disk }) => disk && disk.blocks * disk.bsize,
  ],
  [
    'walship_disk_full',
    '1 while writes are refused for want of space.',
    ({ isFull }) => (isFull === undefined ? undefined : +isFull),
  ],
  [
    'walship_refusals_total',
    'Refusals on the RPC port: too many `connections` or `calls`, or a full `disk`.',
    ({ refusals }) => Object.entries(refusals).map(([reason, count]) => [{ reason }, count]),
  ],
];

export const SECURITY_FAMILIES: readonly Family<FolderGate['expiries']>[] = [
  [
    'walship_certificate_expiry_timestamp_seconds',
    "When the servers' certificate expires.",
    ({ certificateAtMs }) => seconds(certificateAtMs),
  ],
  [
    'walship_credential_expiry_timestamp_seconds',
    'When a credential that this cluster gave out expires.',
    ({ holders }) => holders.map(({ name, role, expiresAtMs }) => [{ name, role }, seconds(expiresAtMs)]),
  ],
];
