/** What each package's source may import. The apps may import any package. */
const IMPORTS = {
  shell: ['client'],
  'sink-archive': ['replication-sink'],
  'sink-kafka': ['replication-sink'],
  'sink-postgres': ['replication-sink'],
  'sink-webhook': ['replication-sink'],
  hbase: ['client', 'coord', 'wire-protocol', 'replication-sink'],
  'region-server': ['store', 'wal', 'client', 'coord', 'wire-protocol'],
  'replication-source': ['wal', 'client', 'coord', 'wire-protocol', 'replication-sink'],
  'replication-sink': ['client', 'wire-protocol'],
  client: ['coord', 'wire-protocol'],
  store: ['wire-protocol'],
  wal: [],
  coord: [],
  'wire-protocol': [],
  testkit: [],
};

export default {
  forbidden: [
    ...Object.entries(IMPORTS).map(([name, allowed]) => ({
      name: `imports-of-${name}`,
      from: { path: `^packages/${name}/src/` },
      to: { path: '^(packages|apps)/', pathNot: `^packages/(${[name, ...allowed].join('|')})/` },
    })),
    {
      name: 'package-missing-from-the-table',
      from: { path: '^packages/[^/]+/src/', pathNot: `^packages/(${Object.keys(IMPORTS).join('|')})/` },
      to: {},
    },
    {
      name: 'the-console-imports-no-package',
      from: { path: '^apps/console/src/' },
      to: { path: '^(packages|apps)/', pathNot: '^apps/console/' },
    },
    {
      name: 'only-through-the-index',
      // Benchmarks run the very workloads of `walship bench`, and the HBase tests play HBase's side of its protocol.
      // The fuzzer goes straight to each parser.
      from: { path: '^((?:packages|apps)/[^/]+)/', pathNot: '^apps/system-tests/(bench/|src/fuzz/|test/hbase-)' },
      to: { path: '^(packages|apps)/[^/]+/src/', pathNot: ['^$1/', '^[^/]+/[^/]+/src/(index|conformance|rest)\\.ts$'] },
    },
    {
      name: 'no-test-code-in-the-product',
      from: { path: '^(packages/[^/]+|apps/cluster)/src/', pathNot: '^packages/testkit/' },
      to: { path: ['^packages/testkit/', '^apps/system-tests/', '^[^/]+/[^/]+/(test|bench)/'] },
    },
    {
      name: 'no-cycles',
      from: { path: '/src/' },
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'no-unresolved', from: {}, to: { couldNotResolve: true } },
  ].map((rule) => ({ severity: 'error', ...rule })),
  options: {
    exclude: { path: '^[^/]+/[^/]+/(dist|bin|node_modules)/' },
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
