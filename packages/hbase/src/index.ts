export { HBaseReceiver, type HBaseReceiverOptions } from './inbound/receiver.js';
