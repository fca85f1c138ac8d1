import { readFile, writeFile } from 'node:fs/promises';
import { test } from 'vitest';
import { testbed } from '../src/for-test.js';

const repoFile = (path: string) => readFile(new URL(`../../../${path}`, import.meta.url), 'utf8');

/** Real servers whose peer '1' is the sink that `source` defines, with `note` to append a line to a shared file. */
async function processSite(context: Parameters<typeof testbed>[0], source: string, servers = 1, settings = {}) {
  const bed = testbed(context);
  const prelude = `import { appendFileSync, existsSync } from 'node:fs';
    const note = (line) => appendFileSync('notes', line + '\\n');`;
  await writeFile(bed.path('config.mjs'), `${prelude}\n${source}\nexport default { sinks: { sink } };`);
  const args = ['--config', 'config.mjs'];
  const cluster = await bed.cluster((await bed.coordinator()).key('/hbase'), { servers, settings, args });
  const db = await cluster.connect();
  await db.admin.createTable('t', { f: { replicationScope: 1 } });
  await db.admin.addPeer('1', { sink: 'sink' });
  const notes = async () =>
    (await readFile(bed.path('notes'), { encoding: 'utf8', flag: 'a+' })).split('\n').slice(0, -1);
  return { bed, cluster, db, notes, put: (value: string) => db.table('t').put('a', { 'f:q': value }) };
}

test.concurrent('the first sink of the docs runs as they say', async (context) => {
  const { expect } = context;
  const [docs, example] = await Promise.all(['docs/sinks.md', 'examples/custom-sink/walship.config.js'].map(repoFile));
  const block = (language: string) => new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``).exec(docs)![1];
  context.expect(block('js')).toBe(example);
  const bed = testbed(context);
  await writeFile(bed.path('package.json'), '{ "type": "module" }');
  await writeFile(bed.path('walship.config.js'), block('js'));
  const env = { WALSHIP_CLUSTER: (await bed.coordinator()).key('/hbase') };
  const ports = ['hbase.regionserver.port', 'hbase.regionserver.info.port'].flatMap((key) => ['--set', `${key}=0`]);
  await bed.launch([...block('sh').trim().split(' ').slice(1), ...ports], { env }).ready();
  context.expect(await bed.run(['shell', '-n'], { env, input: block('ruby') })).toMatchObject({ code: 0 });
  const logged = JSON.parse(await readFile(bed.path('audit.log'), 'utf8'));
  context.expect(logged).toEqual({ ...JSON.parse(block('json')), id: expect.stringMatching(/^[0-9a-f]{32}$/) });
});

test.concurrent.for(['exception', 'rejection'])(
  "a sink's leaks are contained, and the server's own %s stops it",
  async (kind, context) => {
    const { expect } = context;
    const { cluster, db, notes, put } = await processSite(
      context,
      `import { EventEmitter } from 'node:events';
    process.on('SIGUSR2', () => { ${kind === 'exception' ? 'throw new Error("Its own.")' : 'Promise.reject(new Error("Its own."))'} });
    const leak = (what) => { note(what); throw new Error('Leaked.'); };
    const sink = {
      open({ signal }) { signal.addEventListener('abort', () => leak('listener')); },
      write({ changes }) {
        if (changes.length === 0) return;
        Promise.resolve().then(() => leak('promise'));
        Promise.reject();
        setTimeout(() => leak('timer'));
        process.nextTick(() => leak('tick'));
        setImmediate(() => new EventEmitter().emit('error', note('emitter')));
      },
      close: () => leak('close'),
    };`,
    );
    const [server] = cluster.servers;
    await put('0');
    await db.admin.waitForReplication('1');
    await db.admin.disablePeer('1');
    const leaks = ['close', 'emitter', 'listener', 'promise', 'tick', 'timer'];
    await context.expect.poll(async () => (await notes()).sort()).toEqual(leaks);
    await put('1');
    context.expect(server.stderr).toContain('The sink left an error uncaught');
    process.kill(server.pid, 'SIGUSR2');
    context.expect(await server.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('Its own.') });
  },
);

test.concurrent("a frozen server's late write is only a repeat, and the server then stops", async (context) => {
  const { bed, cluster, db, notes, put } = await processSite(
    context,
    `const sink = {
      write({ changes }) {
        if (changes.length > 0 && !existsSync('frozen')) {
          appendFileSync('frozen', '');
          process.kill(process.pid, 'SIGSTOP');
        }
        for (const { version, cells } of changes) note(cells[0].value + ' ' + version);
      },
    };`,
    2,
    { 'zookeeper.session.timeout': 3000 },
  );
  const [{ server: name }] = await db.admin.regions('t');
  const frozen = cluster.servers.find((server) => server.name === name)!;
  await put('old');
  await context.expect.poll(() => readFile(bed.path('frozen'), 'utf8')).toBe('');
  await put('new');
  await db.admin.waitForReplication('1');
  const before = await notes();
  process.kill(frozen.pid, 'SIGCONT');
  context.expect((await frozen.exited).code).toBe(1);
  context.expect(before.map((line) => line.split(' ')[0])).toEqual(['old', 'new']);
  context.expect(await notes()).toEqual([...before, before[0]]);
  context.expect((await db.admin.replicationStatus()).peers).toMatchObject([{ lagMs: 0, error: null }]);
});

test.concurrent('the shell sets changes aside, lists, discards and replays them', async (context) => {
  const { expect } = context;
  const { bed, cluster, db, notes, put } = await processSite(
    context,
    `const sink = {
      write({ changes }) {
        if (changes.length > 0 && !existsSync('repaired')) throw new Error('Too long.');
        for (const { cells } of changes) note(cells[0].value);
      },
    };`,
  );
  const ids: string[] = [];
  for (const value of ['discarded', 'replayed']) {
    await put(value);
    const advice = async () =>
      /set_aside_change .*/.exec(`${(await db.admin.replicationStatus()).peers[0].error}`)?.[0];
    await context.expect.poll(advice).toBeDefined();
    const { stdout } = await cluster.shell(`${await advice()}\nwait_for_replication '1'\nlist_set_aside '1'`);
    ids.push([...stdout.matchAll(/^ (\w{32}) t a Too long\.$/gm)].at(-1)![1]);
  }
  await writeFile(bed.path('repaired'), '');
  const { stdout } = await cluster.shell(`discard_set_aside '1', '${ids[0]}'\nreplay_set_aside '1'`);
  context.expect([stdout, await notes()]).toEqual([expect.stringContaining('1 change(s) replayed'), ['replayed']]);
});
