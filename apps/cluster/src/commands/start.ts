import { checkListenHost, openGate } from '@walship/security';
import { type ConfigOptions, loadConfiguration } from '../config/load.js';
import { stderrLogger } from '../logger.js';
import { runService } from '../process/service.js';
import { Supervisor } from '../process/supervisor.js';

export function start(options: ConfigOptions & { readonly servers: number }): Promise<void> {
  return runService(async () => {
    const { key, dataDir, settings } = await loadConfiguration(options);
    const logger = stderrLogger('start', settings);
    const ownHost = settings['hbase.regionserver.hostname'];
    const gate = await openGate({ dataDir, settings }, logger);
    checkListenHost(ownHost, gate);
    const coordinatorArgs = (['walship.security.dir', 'walship.security.hbase.sources'] as const)
      .filter((name) => settings[name] !== undefined)
      .flatMap((name) => ['--set', `${name}=${settings[name]}`]);
    const { servers, config, set = [] } = options;
    const serverArgs = [
      ...(config === undefined ? [] : ['--config', config]),
      // The servers get the folder as --data.
      ...set.filter((pair) => !/^\s*hbase\.rootdir\s*=/.test(pair)).flatMap((pair) => ['--set', pair]),
    ];
    const hasGateway = settings['hbase.rest.port'] !== undefined;
    const supervisor = new Supervisor({
      key,
      dataDir,
      servers,
      serverArgs,
      hasGateway,
      coordinatorArgs,
      ownHost,
      login: gate?.own,
      logger,
    });
    const httpUrls = await supervisor.start();
    if (process.stdout.isTTY && httpUrls.length > Number(hasGateway)) console.log(`The console is at ${httpUrls[0]}`);
    return { details: ['cluster', supervisor.key, ...httpUrls], stop: () => supervisor.stop() };
  });
}
