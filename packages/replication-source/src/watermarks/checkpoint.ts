import type { Cluster } from '@walship/client';
import type { Marks, ScopedTable, Sink } from '@walship/replication-sink';
import { isWalshipError, type Logger, type Peer, type TableSchema } from '@walship/wire-protocol';
import { within } from '../abortable.js';
import { familiesInScope } from '../copying/account.js';
import { contained } from '../sink-peer/containment.js';
import { holdsAll, MarkRecords } from '../sink-peer/marks/records.js';
import { isInTimelineOf, timelineOf } from '../sink-peer/marks/timeline.js';
import { describeFailure, redactingLogger } from '../sink-peer/secrets.js';
import type { Sinks } from '../sink-peer/sink-host.js';
import type { RoundsContext } from './rounds.js';

export interface CheckpointContext {
  readonly cluster: Cluster;
  readonly sinks: Sinks;
  readonly logger: Logger;
}

/** Undefined unless the peer is a sink that takes checkpoints. */
export function checkpointedSink({ sinks }: CheckpointContext, { sink: name }: Peer): Sink | undefined {
  return name !== undefined && Object.hasOwn(sinks, name) && sinks[name].checkpoint ? sinks[name] : undefined;
}

/**
 * Lists the tables before a round begins, so that the round waits for the copies that they are owed. The function that
 * it gives tells the sink, once the round has delivered all that is stamped up to `throughMs`.
 */
export async function prepareCheckpoint(
  context: RoundsContext,
  known: Peer,
  signal: AbortSignal,
): Promise<((throughMs: number) => Promise<void>) | undefined> {
  const { session, host, peers, members, cluster, settings, logger } = context;
  const sink = checkpointedSink(context, known);
  if (!sink) return undefined;
  const startMs = Date.now();
  await session.sync();
  const peer = (await peers.list()).find(({ identity }) => identity === known.identity);
  if (!peer) return undefined;
  const tables = await Promise.all((await host.tables()).map((schema) => scopedTable(cluster, peer, schema, signal)));
  const servers = (): Promise<string[]> => session.sync().then(() => members.list());

  return async (throughMs) => {
    const timeline = timelineOf(peer);
    const writers = sink.readMarks ? [...(await new MarkRecords(session, peer.identity).writers()).values()] : [];
    // After a refill has begun, the round's writes are no longer all in this timeline.
    if (sink.readMarks && !isInTimelineOf(peer, await peers.get(peer.id))) return;
    const checkpoint = {
      timeline,
      isHeldBy: (marks: Marks): boolean => holdsAll(marks, writers, timeline),
      untilMs: Math.min(startMs, throughMs + 1),
      peer,
      tables,
      logger: redactingLogger(logger, peer.id),
      servers,
    };
    const failure = await within(settings.shipTimeoutMs, async (timeout) => {
      await contained(checkpoint.logger, async () => sink.checkpoint?.({ ...checkpoint, signal: timeout }));
      return '';
    }).catch(describeFailure);
    if (failure !== '') logger.warn({ peer: peer.id }, `The sink took no checkpoint: ${failure ?? 'it timed out.'}`);
  };
}

async function scopedTable(
  cluster: Cluster,
  peer: Peer,
  schema: TableSchema,
  signal: AbortSignal,
): Promise<ScopedTable> {
  const families = familiesInScope(peer, schema);
  try {
    const layout = families.length > 0 ? await cluster.locate(schema.name, { fresh: true, signal }) : undefined;
    return { schema, families, splits: layout?.regions.slice(1).map(({ start }) => start) ?? [] };
  } catch (error) {
    if (isWalshipError(error, 'TABLE_NOT_FOUND', 'NAMESPACE_NOT_FOUND')) return { schema, families, splits: [] };
    throw error;
  }
}
