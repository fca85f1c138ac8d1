import type { HBaseReceiver, HBaseReceiverOptions } from '@walship/hbase';
import { messageOf, type RpcServer } from '@walship/wire-protocol';

/** Has the RPC port take HBase's replication too. Its protobuf library loads only when HBase first calls. */
export function acceptHBase(rpc: RpcServer, options: HBaseReceiverOptions): void {
  let receiver: Promise<HBaseReceiver> | undefined;
  rpc.accept('HBas', (socket) => {
    receiver ??= import('@walship/hbase').then((hbase) => new hbase.HBaseReceiver(options));
    receiver
      .then((loaded) => loaded.serve(socket))
      .catch((error) => {
        options.logger.warn({}, `Cannot serve HBase: ${messageOf(error)}`);
        socket.destroy();
      });
  });
}
