export { sinkCheckpoints } from './checkpoint.js';
export { setAsideCommands } from './set-aside-commands.js';
export { findSink, SinkHost, type Sinks } from './sink-host.js';
