import type { TargetMaker } from '../src/fuzz/target.js';

const cases = [
  () => {},
  () => Buffer.from(undefined as never),
  () => {
    try {
      Buffer.allocUnsafe(2 ** 30);
    } catch {}
  },
  () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
];

export const TARGETS: Record<string, TargetMaker> = {
  faulty: () => ({ input: () => Buffer.alloc(0), parse: () => cases.shift()?.() }),
};
