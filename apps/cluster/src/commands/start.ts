import { type ConfigOptions, loadConfiguration } from '../config/load.js';
import { checkListenHost } from '../config/read-settings.js';
import { stderrLogger } from '../logger.js';
import { runService } from '../process/service.js';
import { Supervisor } from '../process/supervisor.js';

export function start(options: ConfigOptions & { readonly servers: number }): Promise<void> {
  return runService(async () => {
    const { key, dataDir, settings } = await loadConfiguration(options);
    checkListenHost(settings['hbase.regionserver.hostname'], settings);
    const { servers, config, set = [] } = options;
    const serverArgs = [
      ...(config === undefined ? [] : ['--config', config]),
      // The servers get the folder as --data.
      ...set.filter((pair) => !/^\s*hbase\.rootdir\s*=/.test(pair)).flatMap((pair) => ['--set', pair]),
    ];
    const supervisor = new Supervisor({ key, dataDir, servers, serverArgs, logger: stderrLogger('start', settings) });
    const httpUrls = await supervisor.start();
    if (process.stdout.isTTY && httpUrls.length > 0) console.log(`The console is at ${httpUrls[0]}`);
    return { details: ['cluster', supervisor.key, ...httpUrls], stop: () => supervisor.stop() };
  });
}
