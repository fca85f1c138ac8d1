import { join } from 'node:path';
import {
  dayOf,
  describeCertificate,
  FILES,
  initSecurity,
  renewCertificate,
  replaceAuthority,
  rotateOwnCredential,
  securityDir,
} from '@walship/security';
import { type ConfigOptions, loadConfiguration } from '../config/load.js';
import { daysFromNow } from './credential.js';

interface CertificateOptions extends ConfigOptions {
  readonly host?: readonly string[];
  readonly days: number;
}

export async function init(options: CertificateOptions): Promise<void> {
  const folder = securityDir(await loadConfiguration(options));
  await initSecurity(folder, options.host ?? [], daysFromNow(options.days));
  await showCertificate(folder);
  console.log(`Servers that start from now on need TLS and credentials. To be their admin, run:
  export WALSHIP_CREDENTIAL=${join(folder, FILES.admin)}`);
}

export async function renew(options: CertificateOptions): Promise<void> {
  const folder = securityDir(await loadConfiguration(options));
  await renewCertificate(folder, options.host ?? [], daysFromNow(options.days));
  await showCertificate(folder);
}

export async function newCa(options: ConfigOptions): Promise<void> {
  const folder = securityDir(await loadConfiguration(options));
  await replaceAuthority(folder);
  console.log(
    `Added a new CA to ${join(folder, FILES.trusted)}. Replace every credential, then run 'walship security renew'.`,
  );
}

export async function rotate(options: ConfigOptions): Promise<void> {
  const configuration = await loadConfiguration(options);
  await rotateOwnCredential(securityDir(configuration), configuration.key);
  console.log("Replaced the cluster's own credential.");
}

async function showCertificate(folder: string): Promise<void> {
  const { hosts, expiresAtMs } = await describeCertificate(folder);
  console.log(`Made ${join(folder, FILES.server)} for ${hosts.join(', ')}, good until ${dayOf(expiresAtMs)}.`);
}
