export {
  DEFAULT_RECEIVER_SETTINGS,
  type ReceiveBatch,
  type ReceiverOptions,
  type ReceiverSettings,
  receiveReplication,
} from './receiver.js';
