import type { SecureContextOptions } from 'node:tls';

/** Decides who may use a coordinator, before any access list is looked at. One that has a gate speaks TLS. */
export interface CoordinatorGate {
  readonly tls: SecureContextOptions;
  /**
   * Judges the tokens, each `name:secret`, that a client has given as `digest` authentication. With `read` it changes
   * nothing, and reads what the access lists allow. With `all` it is ZooKeeper's superuser.
   */
  admit(tokens: readonly string[]): 'read' | 'all' | undefined;
  /** Whether an address may find a cluster's servers as HBase does, with neither TLS nor a token. */
  isGuest(address: string): boolean;
  /** Calls `listener` when `tls` or the answers of `admit` may have changed, until the returned function is called. */
  onChange(listener: () => void): () => void;
}
