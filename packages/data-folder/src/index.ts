export {
  claimDataDir,
  coordinatorDir,
  findIdentity,
  type Identity,
  identityPath,
  mayHostCoordinator,
  readClusterId,
  readIdentity,
  recoverCommand,
  writeIdentity,
} from './data-dir.js';
export { notePort, ownsPort } from './free-port.js';
