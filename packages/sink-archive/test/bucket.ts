import type { Minio } from '@walship/testkit';
import { AwsClient } from 'aws4fetch';
import { openStorage } from '../src/storage/location.js';

export async function objectsIn({ bucket, endpoint, credentials }: Minio) {
  const keys: string[] = [];
  for await (const key of openStorage({ location: `s3://${bucket}`, endpoint, credentials }).keys('')) keys.push(key);
  return keys;
}

/** No object is ever changed, so this puts the bucket back to when it had just these. */
export async function keepOnly(minio: Minio, kept: readonly string[]) {
  const client = new AwsClient({ ...minio.credentials, service: 's3', region: 'us-east-1' });
  for (const key of await objectsIn(minio)) {
    if (!kept.includes(key)) await client.fetch(`${minio.endpoint}/${minio.bucket}/${key}`, { method: 'DELETE' });
  }
}
