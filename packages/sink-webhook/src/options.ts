import { checkOptions, POSITIVE_INTEGER, staysOnMachine } from '@walship/replication-sink';
import { isSecret } from './signer.js';

export interface WebhookSinkOptions {
  /** `https:`, or `http:` on this machine. A user and password in it are sent as Basic authentication. */
  readonly url: string;
  /** `whsec_` and then 24 to 64 bytes in base64. While a key is being replaced give both: each signs every request. */
  readonly secret: string | readonly string[];
  /** Sent with every request, such as `authorization`. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Allows `http:` to another machine, which shows the data to the network. */
  readonly allowHttp?: boolean;
  /** The certificate authorities to trust, in PEM, in place of Node's own. */
  readonly ca?: string;
  /** A change that is larger by itself is sent alone. Default 256 KiB. */
  readonly bodyBytesMax?: number;
  /** With 1, a change has the same `webhook-id` however its batch was cut. Default: as many as fit. */
  readonly messagesPerRequestMax?: number;
  /** How many requests one server may have under way. They never share a row. Default 4. */
  readonly requestsInFlightMax?: number;
}

const HEADER_NAME = /^(?!webhook-|content-|transfer-encoding$)[\w!#$%&'*+.^`|~-]+$/i;

export function checkWebhookOptions(options: WebhookSinkOptions): void {
  checkOptions('webhookSink', options, {
    url: {
      isRequired: true,
      expected: "an https URL, or an http URL of this machine unless 'allowHttp' is set",
      accepts: (url) => typeof url === 'string' && isAllowed(url, options.allowHttp === true),
    },
    secret: {
      isRequired: true,
      expected: "'whsec_' and then 24 to 64 bytes in base64, or a list of such secrets",
      accepts: (secret) => [secret].flat().length > 0 && [secret].flat().every(isSecret),
    },
    headers: {
      expected: 'an object of header names and one-line texts, without webhook-* and content-*',
      accepts: (headers) => headers?.constructor === Object && Object.entries(headers).every(isHeader),
    },
    allowHttp: { expected: 'true or false', accepts: (value) => typeof value === 'boolean' },
    ca: { expected: 'certificates in PEM', accepts: (ca) => typeof ca === 'string' && ca.includes('-----BEGIN') },
    bodyBytesMax: POSITIVE_INTEGER,
    messagesPerRequestMax: POSITIVE_INTEGER,
    requestsInFlightMax: POSITIVE_INTEGER,
  });
}

function isAllowed(url: string, allowHttp: boolean): boolean {
  try {
    const { protocol, hostname, username, password } = new URL(url);
    decodeURIComponent(`${username}:${password}`);
    return protocol === 'https:' || (protocol === 'http:' && (allowHttp || staysOnMachine(hostname)));
  } catch {
    return false;
  }
}

function isHeader([name, value]: [string, unknown]): boolean {
  return HEADER_NAME.test(name) && typeof value === 'string' && /^[\t -~]*$/.test(value);
}
