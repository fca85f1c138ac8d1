import { channel } from 'node:diagnostics_channel';
import type { WalshipError } from '@walship/base';

/** Published on `walship:client:request` when a server has answered or failed one request. */
export interface RequestEvent {
  readonly server: string;
  readonly method: string;
  readonly durationMs: number;
  readonly sentBytes: number;
  readonly receivedBytes: number;
  readonly error?: WalshipError;
}

/** Published on `walship:client:retry` when an attempt has failed and another will follow. */
export interface RetryEvent {
  readonly waitingFor: string;
  readonly error: WalshipError;
}

/** Published on `walship:client:servers` when a server has joined or left. */
export interface ServersEvent {
  readonly clusterId: string;
  readonly servers: readonly string[];
}

export const requestChannel = channel('walship:client:request');
export const retryChannel = channel('walship:client:retry');
export const serversChannel = channel('walship:client:servers');
