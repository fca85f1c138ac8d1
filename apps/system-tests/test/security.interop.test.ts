import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { connect } from '@walship/client';
import { parseClusterKey, Session } from '@walship/coord';
import { readCredential } from '@walship/wire-protocol';
import { describe, test } from 'vitest';
import { testbed } from '../src/for-test.js';
import { Network } from '../src/hosts/network.js';
import { NAMESPACES, requires } from '../src/hosts/requirements.js';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

describe.concurrent('across network namespaces', () => {
  requires(NAMESPACES);

  test('the commands of docs/security.md make two clusters replicate over TLS', async (context) => {
    const { expect } = context;
    const bed = testbed(context);
    const network = await Network.create();
    context.onTestFinished(() => network.close());
    const hosts = { east: await network.addHost('east'), west: await network.addHost('west') };
    mkdirSync(bed.path('bin'));
    const provide = (name: string, script: string) =>
      writeFileSync(bed.path('bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
    provide('walship', `exec '${process.execPath}' '${pathOf('../../cluster/bin/walship.js')}' "$@"`);
    // Each host's home is a folder that is named for its address.
    provide('scp', 'exec cp "$1" "../$(echo "$2" | tr -d :)"');
    const [east, west] = Object.values(hosts).map((host) => {
      mkdirSync(bed.path(host.address));
      return { host, setup: `PATH='${bed.path('bin')}':$PATH; cd '${bed.path(host.address)}'\n` };
    });

    const guide = readFileSync(pathOf('../../../docs/security.md'), 'utf8');
    for (const [, name, staysRunning, script] of guide.matchAll(/^```sh\n# On (east|west)(, .+)?\n([^`]+)```/gm)) {
      const site = name === 'east' ? east : west;
      if (staysRunning) {
        const child = site.host.start(['sh', '-ec', `${site.setup}exec ${script}`], { stdio: 'pipe' });
        const [output] = await Promise.race([once(child.stdout!, 'data'), once(child, 'close')]);
        expect(`${output}`, site.host.log).toMatch(`ready cluster ${site.host.address}:2181:/hbase https://`);
      } else {
        await site.host.sh(site.setup + script);
        site.setup += script.match(/^export .*\n/gm)?.join('') ?? '';
      }
    }

    expect(await west.host.sh(`${west.setup}walship export orders`)).toMatch(/row1.*hello/);
    expect(await east.host.sh(`${east.setup}walship wal`)).toContain("peer '1' holds it");
    const stranger = `${east.setup}WALSHIP_CREDENTIAL= walship status --cluster 10.0.0.2:2181:/hbase`;
    await expect(east.host.sh(stranger)).rejects.toThrow(/needs TLS and a credential/);
    const nosy = `${east.setup}walship export orders --cluster 10.0.0.2:2181:/hbase --credential east.credential`;
    await expect(east.host.sh(nosy)).rejects.toThrow(/'east' has the role replicate/);
  });
});

test.concurrent("on Apache ZooKeeper over TLS, only the cluster's present credential opens its znodes", async (context) => {
  const { expect } = context;
  const bed = testbed(context);
  const dataDir = bed.path('data');
  const file = (name: string) => bed.path('data', 'security', name);
  expect(await bed.run(['security', 'init', '--data', dataDir])).toMatchObject({ code: 0 });
  const key = (await bed.zookeeper({ keyStore: file('server.pem') })).key('/hbase');
  const cluster = await bed.cluster(key, { dataDir });
  const db = await cluster.connect({ credential: file('admin.credential') });
  await db.admin.createTable('orders', ['f']);

  const [admin, former] = ['admin', 'cluster'].map((name) => readCredential(file(`${name}.credential`)));
  expect(await bed.run(['security', 'rotate', '--data', dataDir, '--cluster', key])).toMatchObject({ code: 0 });
  for (const login of [admin, former, { ...admin, tokens: [] }]) {
    await using session = await Session.open(parseClusterKey(key), { login: () => login });
    expect((await session.children('/rs'))?.names).toEqual([cluster.servers[0].name]);
    const attempts = [
      session.children('/'),
      session.create('/rs/forged,1,1'),
      session.delete('/master'),
      session.set('/hbaseid', ''),
    ];
    await Promise.all(attempts.map((attempt) => expect(attempt).rejects.toMatchObject({ code: 'NO_AUTH' })));
  }
  await db.admin.createTable('later', ['f']);

  await expect(connect(key)).rejects.toThrow(/If it has TLS, give a credential/);
  await bed.run(['security', 'init', '--data', bed.path('other')]);
  const credential = bed.path('other', 'security', 'admin.credential');
  await expect(connect(key, { credential })).rejects.toMatchObject({ code: 'UNTRUSTED_CERTIFICATE' });
});
