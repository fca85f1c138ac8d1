import { ClusterUser } from './cluster-user.js';
import { LogUser } from './log-user.js';

/** What `startRemote` can run on another host. */
export const services = { ClusterUser, LogUser };
export type Services = typeof services;
