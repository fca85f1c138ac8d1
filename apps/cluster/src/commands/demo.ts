import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { formatCount } from '@walship/base';
import { connect } from '@walship/client';
import { count, FAMILY, load } from '@walship/load-generator';
import { ScratchClusters } from '../process/scratch-clusters.js';
import { shellOn } from './shell.js';

const BULK_ROWS = 100_000;
/** Time for a person to see where a step begins. */
const STEP_PAUSE_MS = 500;

type Side = 'source' | 'backup';

export async function demo(): Promise<void> {
  const clusters = new ScratchClusters();
  await step('Starting two clusters, each a coordinator and a region server in processes of their own');
  const [source, backup] = await Promise.all([clusters.start('source'), clusters.start('backup')]);
  const keys = { source, backup };
  console.log(`source  ${source}\nbackup  ${backup}`);

  const type = async (side: Side, ...commands: string[]): Promise<void> => {
    for (const command of commands) {
      console.log(`${paint(side === 'source' ? 'cyan' : 'magenta', `${side}>`)} ${command}`);
      const stdout = new PassThrough();
      const output = text(stdout);
      const code = await shellOn(keys[side], { stdin: Readable.from([`${command}\n`]), stdout, nonInteractive: true });
      stdout.end();
      console.log((await output).replace(/^\n/gm, '').trimEnd().replace(/^/gm, '        '));
      if (code !== 0) throw new Error(`The demo stopped because this failed: ${command}`);
    }
  };

  await step('The same table on both. Its family "info" is replicated, and "local" is not');
  await type('backup', "create 'orders', 'info', 'local'");
  await type(
    'source',
    "create 'orders', {NAME => 'info', REPLICATION_SCOPE => 1}, 'local'",
    `add_peer '1', '${backup}'`,
  );

  await step('Write to the source, and read from the backup');
  await type(
    'source',
    "put 'orders', 'order1', 'info:item', 'teapot'",
    "put 'orders', 'order1', 'local:note', 'stays on the source'",
    "wait_for_replication '1'",
  );
  await type('backup', "scan 'orders'");

  await step('Edits wait for a disabled peer, even through kill -9 of the server that holds them');
  await type('source', "disable_peer '1'", "put 'orders', 'order2', 'info:item', 'kettle'");
  await killServer(source);
  await type('source', "enable_peer '1'", "wait_for_replication '1'");
  await type('backup', "scan 'orders'");

  await step(`${formatCount(BULK_ROWS)} more rows, in the table "bulk"`);
  await replicateInBulk(source, backup);

  await step('Each server has a console, which lasts as long as the demo');
  console.log(`source  ${await consoleOf(source)}\nbackup  ${await consoleOf(backup)}`);

  if (process.stdin.isTTY) {
    await step('Your turn, on the source. Try help, or list_peers; exit ends the demo and deletes both clusters');
    console.log(`The backup, from another terminal:\n  node ${process.argv[1]} shell --cluster ${backup}\n`);
    await shellOn(source);
  }
  await clusters.close();
}

async function step(title: string): Promise<void> {
  if (process.stdout.isTTY) await sleep(STEP_PAUSE_MS);
  console.log(`\n${paint('bold', `# ${title}`)}`);
}

function paint(style: 'bold' | 'cyan' | 'magenta', words: string): string {
  return styleText(style, words, { stream: process.stdout });
}

async function consoleOf(key: string): Promise<string | null> {
  await using db = await connect(key);
  return (await db.admin.status()).servers[0].httpUrl;
}

async function killServer(key: string): Promise<void> {
  await using db = await connect(key);
  const [{ pid }] = (await db.admin.status()).servers;
  console.log(`$ kill -9 ${pid}`);
  const killedMs = performance.now();
  process.kill(pid, 'SIGKILL');
  await db.table('orders').get('order2');
  console.log(`A new server replayed the log and answered ${formatCount(performance.now() - killedMs)} ms later.`);
}

async function replicateInBulk(sourceKey: string, backupKey: string): Promise<void> {
  await using source = await connect(sourceKey);
  await using backup = await connect(backupKey);
  for (const { admin } of [source, backup]) await admin.createTable('bulk', { [FAMILY]: { replicationScope: 1 } });
  const startMs = performance.now();
  await load(source.table('bulk'), BULK_ROWS);
  await source.admin.waitForReplication('1');
  const tookMs = performance.now() - startMs;
  const rows = await count(backup.table('bulk'));
  console.log(`The backup has ${formatCount(rows)} rows, synced to disk on both sides in ${formatCount(tookMs)} ms.`);
}
