import type { Session } from '@walship/coord';
import { readAllQueues, type SourceHost } from '@walship/peers';

/**
 * Deletes the archived logs that no queue needs, whichever of the cluster's servers wrote them, and lets go of dead
 * servers that no queue names. Any server may do so at any time. If the queues cannot be read, it throws and deletes
 * nothing. Resolves to the number of files that it kept.
 */
export async function cleanLogs(session: Session, { logs, deadLogs }: SourceHost): Promise<number> {
  // Candidates first, then queues: no queue is ever created on a file that is already archived, or for a dead owner.
  const retired = await deadLogs.retired();
  const listed = await logs.listArchived();
  // No queue names another history's log, and that is no reason to delete it.
  const owners = new Set(listed.map(({ owner }) => owner));
  for (const owner of owners) if (!(await deadLogs.isOnRecord(owner))) owners.delete(owner);
  const archived = listed.filter(({ owner }) => owners.has(owner));
  if (retired.length + archived.length === 0) return 0;

  const firstNeeded = new Map<string, number>();
  for (const { owner, position } of await readAllQueues(session)) {
    firstNeeded.set(owner, Math.min(position.file, firstNeeded.get(owner) ?? position.file));
  }
  let kept = 0;
  for (const { owner, file } of archived) {
    if (file < (firstNeeded.get(owner) ?? Number.POSITIVE_INFINITY)) await logs.removeArchived(owner, file);
    else kept++;
  }
  for (const server of retired) if (!firstNeeded.has(server)) await deadLogs.forget(server);
  return kept;
}
