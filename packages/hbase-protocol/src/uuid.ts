import type { Int64 } from './protobuf.js';

export interface Uuid {
  readonly leastSigBits: Int64;
  readonly mostSigBits: Int64;
}

export function uuidOf(text: string): Uuid {
  const bytes = Buffer.from(text.replaceAll('-', ''), 'hex');
  const half = (at: number): Int64 => ({ high: bytes.readInt32BE(at), low: bytes.readInt32BE(at + 4) });
  return { mostSigBits: half(0), leastSigBits: half(8) };
}

export function uuidText({ mostSigBits, leastSigBits }: Uuid): string {
  return (hexOf(mostSigBits) + hexOf(leastSigBits)).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function hexOf(value: Int64): string {
  if (typeof value === 'number') return value.toString(16).padStart(16, '0');
  return (value.high >>> 0).toString(16).padStart(8, '0') + (value.low >>> 0).toString(16).padStart(8, '0');
}
