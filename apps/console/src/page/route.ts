import { useEffect, useState } from 'preact/hooks';

/** The view is in the address, as in `#peers/1`, so that it survives a reload and can be linked to. */
export function useRoute(): [view: string, name: string] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [view, name = ''] = hash.slice(1).split('/');
  return [view, name];
}

/** Peer ids and table names hold only characters that an address keeps as they are. */
export function linkTo(view: 'peers' | 'regions', name: string): string {
  return `#${view}/${name}`;
}
