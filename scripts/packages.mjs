// The packages ship in two ways: a tarball each, or all inside the root package, which is what npm takes from a git URL.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { read, workspaceFolders } from './install.mjs';
import { root, runOrExit } from './tools.mjs';

/** Whoever uses one of these installs its client library beside the bundle. */
const OPTIONAL_PACKAGES = ['@walship/sink-kafka', '@walship/sink-postgres'];

function publicPackages() {
  return workspaceFolders()
    .map((folder) => ({ folder, ...JSON.parse(read(`${folder}/package.json`) ?? '{"private":true}') }))
    .filter((each) => !each.private);
}

/** Copies each built package into `dist`. There they import each other as `walship/NAME`, through the root's exports. */
export function assembleBundle() {
  const dist = join(root, 'dist');
  rmSync(dist, { recursive: true, force: true });
  for (const { folder, files } of publicPackages()) {
    const options = { recursive: true, filter: (path) => !path.endsWith('.map') };
    for (const file of files) cpSync(join(root, folder, file), join(dist, basename(folder), file), options);
  }
  for (const file of readdirSync(dist, { recursive: true }).filter((path) => /\.(js|d\.ts)$/.test(path))) {
    const text = readFileSync(join(dist, file), 'utf8')
      .replace(/(\b(?:from|import) ?\(?['"])@walship\//g, '$1walship/')
      .replace(/^\/\/# sourceMappingURL=.*/m, '');
    writeFileSync(join(dist, file), text);
  }
}

/** pnpm turns `workspace:` ranges into versions, and adds the root's LICENSE. */
export async function packAll(destination) {
  mkdirSync(destination, { recursive: true });
  const filters = publicPackages().map(({ folder }) => `--filter=./${folder}`);
  await runOrExit('pnpm', [...filters, 'pack', '--pack-destination', destination], { quiet: true });
}

/** A pattern covers each package's index. Any further entry needs its own, or the packages cannot import it either. */
function bundleExports(packages) {
  const entry = (name, file) => ({
    types: `./dist/${name}/dist/${file}.d.ts`,
    default: `./dist/${name}/dist/${file}.js`,
  });
  const further = packages.flatMap(({ folder, exports }) =>
    Object.keys(exports)
      .filter((path) => path !== '.' && path !== './package.json')
      .map((path) => [`./${basename(folder)}/${basename(path)}`, entry(basename(folder), basename(path))]),
  );
  return {
    '.': entry('cluster', 'index'),
    './*': entry('*', 'index'),
    ...Object.fromEntries(further),
    './package.json': './package.json',
  };
}

/** The fields of the root's package.json that follow from the packages' own. */
function bundleFields() {
  const packages = publicPackages();
  const outside = (list) =>
    list
      .flatMap(({ dependencies = {} }) => Object.entries(dependencies))
      .filter(([, range]) => !range.startsWith('workspace:'))
      .sort(([a], [b]) => (a < b ? -1 : 1));
  const needed = outside(packages.filter(({ name }) => !OPTIONAL_PACKAGES.includes(name)));
  const dependencies = Object.fromEntries(needed);
  const clash = needed.find(([name, version]) => dependencies[name] !== version);
  if (clash) throw new Error(`The packages use two versions of ${clash[0]}, and the bundle can have only one.`);
  const optional = outside(packages).filter(([name]) => !dependencies[name]);
  return {
    version: packages.find(({ name }) => name === 'walship').version,
    exports: bundleExports(packages),
    dependencies,
    peerDependencies: Object.fromEntries(optional.map(([name, version]) => [name, `^${version}`])),
    peerDependenciesMeta: Object.fromEntries(optional.map(([name]) => [name, { optional: true }])),
  };
}

export function bundleManifestIsCurrent() {
  const manifest = JSON.parse(read('package.json'));
  const isCurrent = isDeepStrictEqual(manifest, { ...manifest, ...bundleFields() });
  if (!isCurrent) console.error("The root's package.json is behind the packages'. Run: npm run manifest");
  return isCurrent;
}

export async function updateBundleManifest() {
  const manifest = { ...JSON.parse(read('package.json')), ...bundleFields() };
  writeFileSync(join(root, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  await runOrExit('pnpm', ['install', '--no-frozen-lockfile'], { quiet: true });
}
