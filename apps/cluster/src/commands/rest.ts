import { setImmediate as nextTurn } from 'node:timers/promises';
import { codeOf, SetupError } from '@walship/base';
import { connect } from '@walship/client';
import { formatClusterKey } from '@walship/coord';
import { RestGateway, restRoleFor } from '@walship/hbase/rest';
import { listenHttp } from '@walship/http-listener';
import { checkListenHost, openGate } from '@walship/security';
import { type ConfigOptions, loadConfiguration } from '../config/load.js';
import { stderrLogger } from '../logger.js';
import { runService } from '../process/service.js';
import { VERSION } from '../version.js';

const DEFAULT_PORT = 8080;
const DRAIN_MS_MAX = 10_000;

export function rest(options: ConfigOptions & { readonly host?: string; readonly port?: number }): Promise<void> {
  return runService(async () => {
    const configuration = await loadConfiguration(options);
    const { key, settings } = configuration;
    const { host = settings['hbase.rest.host'], port = settings['hbase.rest.port'] ?? DEFAULT_PORT } = options;
    const logger = stderrLogger('rest', settings);
    const gate = await openGate(configuration, logger);
    checkListenHost(host, gate);
    gate?.followUntil();
    // Never WALSHIP_CREDENTIAL: without a gate, that would lend its rights to every caller.
    const db = await connect(formatClusterKey(key), { credential: () => gate?.own }).catch((error) => {
      if (gate || codeOf(error) !== 'UNAUTHENTICATED') throw error;
      throw new SetupError('BAD_ARGUMENT', 'This cluster has TLS and credentials. Give its data folder as --data.');
    });
    const gateway = new RestGateway(db, {
      version: VERSION,
      scansMax: settings['walship.rest.scans.max'],
      scanIdleMs: settings['hbase.client.scanner.timeout.period'],
      readOnly: settings['hbase.rest.readonly'],
      logger,
    });
    const portSetting = '--port or hbase.rest.port';
    const listener = await listenHttp({ host, port, portSetting, gate, app: gateway.app, roleFor: restRoleFor });
    return {
      details: ['rest', listener.url],
      async stop() {
        gateway.close();
        // The writes in progress get their answers, and any that come meanwhile get 503.
        await db.close({ timeoutMs: DRAIN_MS_MAX });
        await nextTurn();
        listener.close();
      },
    };
  });
}
