/** The security folder, where the commands and the servers run as different users. */
import { chmodSync, chownSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { addHolder, initSecurity, installPeerCredential, renewCertificate, replaceAuthority } from '@walship/security';
import { scratchFolder } from '@walship/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../src/index.js';

const LATER_MS = Date.now() + 100 * 24 * 3_600_000;
const SERVERS_USER = { uid: 4321, gid: 4322 };
const isRoot = process.geteuid?.() === 0;
const scratch = scratchFolder();

test('a server that cannot look into the security folder does not start without TLS', async () => {
  const dataDir = join(scratch.path, 'shut');
  const folder = join(dataDir, 'security');
  if (isRoot) {
    // No mode keeps root out, but a link to itself does.
    mkdirSync(dataDir);
    symlinkSync(folder, folder);
  } else {
    await initSecurity(folder, [], LATER_MS);
    chmodSync(folder, 0);
    onTestFinished(() => chmodSync(folder, 0o700));
  }
  await expect(startCluster({ dataDir }).then((cluster) => cluster.close())).rejects.toMatchObject({
    code: 'BAD_SECURITY_DIR',
    message: expect.stringContaining(`Cannot use the security folder ${folder}`),
  });
});

test.runIf(isRoot)("what root writes in the folder is its owner's, and what root hands out stays root's", async () => {
  const folder = join(scratch.path, 'owned');
  mkdirSync(folder);
  chownSync(folder, SERVERS_USER.uid, SERVERS_USER.gid);
  const handedOut = join(scratch.path, 'shop.credential');
  await initSecurity(folder, [], LATER_MS);
  await addHolder(folder, { name: 'shop', role: 'write', expiresAtMs: LATER_MS }, handedOut);
  await installPeerCredential(folder, 'west:2181:/hbase', handedOut);
  await replaceAuthority(folder);
  await renewCertificate(folder, [], LATER_MS);

  const files = readdirSync(folder);
  expect(files).toHaveLength(8);
  for (const file of files) expect(statSync(join(folder, file)), file).toMatchObject(SERVERS_USER);
  expect(statSync(handedOut).uid).toBe(0);
});
