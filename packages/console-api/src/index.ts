export { consoleApp } from './app.js';
export { inboundViews, peerView } from './views.js';
