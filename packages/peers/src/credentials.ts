import { parseClusterKey, Session } from '@walship/coord';
import type { Credential } from '@walship/wire-protocol';

/** The credential that the cluster at a key has given this one. Without one, the link has no TLS. */
export type CredentialFor = (clusterKey: string) => Promise<Credential | undefined>;

export const withoutCredentials: CredentialFor = async () => undefined;

export function openPeerSession(
  clusterKey: string,
  credential: Credential | undefined,
  signal: AbortSignal,
): Promise<Session> {
  return Session.open(parseClusterKey(clusterKey), { signal, login: () => credential });
}
