import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { digestOf, Permission, permits } from '../protocol/acl.js';
import { nameOf } from '../protocol/paths.js';
import type { CoordinatorGate } from './gate.js';
import type { Znode } from './tree.js';

const TOKENS_MAX = 8;
const GUEST_ZNODES = ['hbaseid', 'rs'];

/** What one connection may do. */
export class Permit {
  readonly #gate: CoordinatorGate | undefined;
  readonly #isEncrypted: boolean;
  #tokens: readonly string[] = [];
  #digests: readonly string[] = [];
  /** Without a gate it is `listed`, and only the access lists decide. */
  #level: 'guest' | 'read' | 'listed' | 'all' | undefined;

  constructor(socket: Socket, gate: CoordinatorGate | undefined) {
    this.#gate = gate;
    this.#isEncrypted = socket instanceof TLSSocket;
    if (!gate) this.#level = 'listed';
    else if (!this.#isEncrypted && gate.isGuest(socket.remoteAddress ?? '')) this.#level = 'guest';
  }

  get isAdmitted(): boolean {
    return this.#level !== undefined;
  }

  /** Whether it is admitted, or may yet be by a token. */
  get isEligible(): boolean {
    return this.isAdmitted || this.#isEncrypted;
  }

  get hasShownToken(): boolean {
    return this.#tokens.length > 0;
  }

  /** Who it is to an access list, or undefined if none binds it. */
  get digests(): readonly string[] | undefined {
    return this.#level === 'all' ? undefined : this.#digests;
  }

  get mayWrite(): boolean {
    return this.#level === 'listed' || this.#level === 'all';
  }

  mayRead(path: string, node: Znode | undefined, permission: number = Permission.read): boolean {
    if (this.#level === 'guest' && !GUEST_ZNODES.includes(nameOf(path))) return false;
    return !node || !this.digests || permits(node.acl, permission, this.digests);
  }

  /** The newest are kept, since a client adds one each time that its token is replaced. */
  addToken(token: string): void {
    if (this.#level === 'guest') return;
    this.#tokens = [...new Set([...this.#tokens, token])].slice(-TOKENS_MAX);
    this.#digests = this.#tokens.map(digestOf);
    this.readmit();
  }

  readmit(): void {
    if (this.#gate && this.#isEncrypted) this.#level = this.#gate.admit(this.#tokens);
  }
}
