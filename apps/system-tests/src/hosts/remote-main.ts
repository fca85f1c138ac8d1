// The far end of `startRemote`.

import type { Request, Response } from './remote.js';
import { type Services, services } from './services.js';

const [name, args] = process.argv.slice(2);
const service = Reflect.construct(services[name as keyof Services], JSON.parse(args));
const respond = (response: Response): unknown => process.send?.(response);

process.on('message', async ({ id, method, args }: Request) => {
  try {
    respond({ id, value: await service[method](...args) });
  } catch (error) {
    respond({ id, error });
  }
});
