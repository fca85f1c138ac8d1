export { CLUSTER_FAMILIES, ownPartOf, reporterOf } from './replication.js';
export { type MetricSources, scrape } from './scrape.js';
