export { PIECE_KEY_BYTES } from './digests.js';
export { VerifyNotes } from './notes.js';
export { Remote, RemoteClusters } from './remote.js';
export { announceMending, sendMending, stampJustAfter } from './repair.js';
export { versionId } from './trace.js';
export { Verifier } from './verifier.js';
