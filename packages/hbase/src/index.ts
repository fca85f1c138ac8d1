export { HBaseReceiver, type HBaseReceiverOptions } from './inbound/receiver.js';
export { prepareTable } from './outbound/prepare-table.js';
export { RegionServerLink } from './outbound/region-server-link.js';
