import { refuse } from '@walship/base';
import { describeFailure, type Hold, type Members, type PeerStore } from '@walship/peers';
import type { Handlers, Peer, SetAsideChange } from '@walship/wire-protocol';
import { changeOf } from './retry-state.js';
import { SetAsideFolder } from './set-aside-folder.js';
import type { SinkHost } from './sink-host.js';

export interface SetAsideContext {
  readonly peers: PeerStore;
  readonly members: Members;
  readonly hold: Hold;
  readonly dataDir: string;
  sinkHost(): SinkHost;
}

export function setAsideCommands(
  context: SetAsideContext,
): Handlers<'setAsideChange' | 'setAsideHere' | 'listSetAside' | 'replaySetAside' | 'discardSetAside'> {
  const { peers, members, dataDir, sinkHost } = context;

  const find = async (id: string): Promise<{ readonly peer: Peer; readonly folder: SetAsideFolder }> => {
    const peer = await peers.get(id);
    if (peer.sink === undefined) refuse(`Peer '${id}' is a cluster. Only a sink's changes can be set aside.`);
    return { peer, folder: new SetAsideFolder(dataDir, peer.identity) };
  };
  const checkIsSetAside = async (folder: SetAsideFolder, change: string): Promise<void> => {
    if (!(await folder.has(change))) refuse(`Change ${change} is not set aside. See list_set_aside.`);
  };

  return {
    async setAsideChange({ id, change }, _body, { signal }) {
      const { peer, folder } = await find(id);
      if (await folder.holdsDurably(change)) return {};
      const answers = await members.askAll('setAsideHere', { id, identity: peer.identity, change }, signal);
      if (answers.some(({ isFound }) => isFound)) return {};
      refuse(`Peer '${id}' is not failing on change ${change}. See status 'replication' for one that it fails on.`);
    },
    setAsideHere: async (request) => ({
      isFound: (await sinkHost().targetOf(request)?.setAside(request.change)) === true,
    }),
    async listSetAside({ id }) {
      const { folder } = await find(id);
      const changes: SetAsideChange[] = [];
      for (const change of await folder.ids()) {
        const found = await folder.read(change);
        if (!found) continue;
        const { record, error, setAsideAtMs } = found;
        const row = Buffer.from(changeOf(record)?.row ?? '');
        changes.push({ id: change, table: record.table, row, error, setAsideAtMs });
      }
      return { changes };
    },
    async replaySetAside({ id, change: wanted }, _body, { signal }) {
      const { peer, folder } = await find(id);
      if (wanted !== undefined) await checkIsSetAside(folder, wanted);
      context.hold.check();
      const target = sinkHost().targetOf(peer);
      if (!target) refuse(`Peer '${id}' is disabled, or a server lacks its sink. See status 'replication'.`);
      let replayed = 0;
      for (const change of wanted === undefined ? await folder.ids() : [wanted]) {
        signal.throwIfAborted();
        const found = await folder.read(change);
        if (!found) continue;
        await target.replay(found.record).catch((error) => {
          const outcome = `It stays set aside, and ${replayed} before it got through.`;
          refuse(`The sink still fails on change ${change} (${describeFailure(error)}). ${outcome}`);
        });
        await folder.delete(change);
        replayed++;
      }
      return { replayed };
    },
    async discardSetAside({ id, change }) {
      const { folder } = await find(id);
      await checkIsSetAside(folder, change);
      await folder.delete(change);
      return {};
    },
  };
}
