import { type Credential, type CredentialSource, readCredential } from '@walship/wire-protocol';
import { badRequest } from '../options.js';

/** A file is read for each new connection. One that has become unreadable may be half replaced, so the last holds. */
export function credentialSource(given: string | CredentialSource | undefined): CredentialSource {
  if (given === undefined) return () => undefined;
  if (typeof given === 'function') return given;
  if (typeof given !== 'string') throw badRequest("credential is the path of a file from 'walship credential add'.");
  let last: Credential = readCredential(given);
  return () => {
    try {
      last = readCredential(given);
    } catch {}
    return last;
  };
}
