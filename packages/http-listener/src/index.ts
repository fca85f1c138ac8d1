export { type HttpListener, listenHttp } from './listener.js';
