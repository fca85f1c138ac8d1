import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cachedFolder, fetchJars } from './maven.js';

export const HBASE_VERSION = '2.6.4';

const SOURCES = fileURLToPath(new URL('../hbase', import.meta.url));
const OPENED =
  'java.io java.nio sun.nio.ch java.lang jdk.internal.ref java.lang.reflect java.util java.util.concurrent';
const EXPORTED = 'java.base/jdk.internal.misc java.base/sun.net.dns java.base/sun.net.util';

/** Tests are short, so they cost less without the optimising compiler, bytecode checks and parallel collectors. */
export const QUICK_JVM = [
  ...['-Xms1g', '-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'],
  // The driver answers on standard output, where Java would warn of the last flag.
  ...['-XX:-PrintWarnings', '-XX:+UnlockDiagnosticVMOptions', '-XX:-BytecodeVerificationRemote'],
];

export const JAVA_FLAGS: readonly string[] = [
  '-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true',
  '-Djava.net.preferIPv4Stack=true',
  `-Dlog4j.configuration=file:${join(SOURCES, 'log4j.properties')}`,
  ...OPENED.split(' ').map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
  ...EXPORTED.split(' ').map((name) => `--add-exports=${name}=ALL-UNNAMED`),
  '--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED',
];

export function hbaseJars(): Promise<string> {
  return fetchJars('org.apache.hbase', 'hbase-server', `${HBASE_VERSION}-hadoop3`);
}

/** Compiles the driver, unless these very sources were compiled before. */
export async function driverClassPath(): Promise<string> {
  const jars = await hbaseJars();
  const files = readdirSync(SOURCES)
    .filter((name) => name.endsWith('.java'))
    .map((name) => join(SOURCES, name));
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(file));
  const classes = await cachedFolder(`hbase-driver-${hash.digest('hex').slice(0, 16)}`, (path) =>
    promisify(execFile)('javac', ['-J-XX:TieredStopAtLevel=1', '-proc:none', '-cp', jars, '-d', path, ...files]).catch(
      (cause) => {
        if (cause.code !== 'ENOENT') throw cause;
        throw new Error('The HBase driver needs javac. Run: apt-get install default-jdk-headless', { cause });
      },
    ),
  );
  return `${classes}:${jars}`;
}
