import { BlockList, isIP, isIPv6, type Socket } from 'node:net';

const MAGIC_BYTES = 4;
/** How long a new connection may take over each step of saying who it is. */
export const OPENING_MS_MAX = 10_000;

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

/** Calls `then` with a socket's first four bytes, which stay unread. A socket that does not send them is closed. */
export function peekMagic(socket: Socket, then: (magic: string) => void): void {
  const deadline = setTimeout(() => socket.destroy(), OPENING_MS_MAX);
  socket.once('close', () => clearTimeout(deadline));
  socket.on('readable', function look() {
    const magic: Buffer | null = socket.read(MAGIC_BYTES);
    if (!magic) return;
    if (magic.length < MAGIC_BYTES) return void socket.destroy();
    clearTimeout(deadline);
    socket.off('readable', look).unshift(magic);
    // The stream takes a tick to forget that listener, and until then would not flow for a 'data' listener.
    process.nextTick(() => socket.destroyed || then(magic.toString('latin1')));
  });
}

/**
 * Asks for TLS, which begins once the server has answered with one byte. TLS may also begin unasked, but Node sizes a
 * connection's read buffers by the first bytes that it is handed, and after a peek it reads five times as often.
 */
export const TLS_REQUEST = 'WTLS';

/** A TLS connection opens with a handshake record. */
export function isTls(magic: string): boolean {
  return magic.startsWith('\x16\x03');
}

/** Whether what is sent to `host` stays on this machine, and so may go without TLS. */
export function staysOnMachine(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  return isIP(bare) ? loopback.check(bare, isIPv6(bare) ? 'ipv6' : 'ipv4') : bare.toLowerCase() === 'localhost';
}
