export { RestGateway, type RestOptions, restRoleFor } from './rest/gateway.js';
