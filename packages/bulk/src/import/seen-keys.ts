const SLOTS = 2 ** 22;
export const REMEMBERED_KEYS_MAX = 3_000_000;

/** Finds repeated keys in a fixed 32 MiB, by a 63-bit hash of each. Once full it still knows the keys that it has. */
export class SeenKeys {
  readonly #slots = new Int32Array(2 * SLOTS);
  #count = 0;
  #last = '';
  #isAscending = true;

  /** False if a repeat could have passed. Ascending keys cannot repeat, however many they are. */
  get isComplete(): boolean {
    return this.#count <= REMEMBERED_KEYS_MAX || this.#isAscending;
  }

  /** Whether the key is new. */
  add(key: string): boolean {
    this.#isAscending &&= key > this.#last;
    this.#last = key;
    let low = 0x811c9dc5 | 0;
    let high = key.length;
    for (let at = 0; at < key.length; at++) {
      const code = key.charCodeAt(at);
      low = Math.imul(low ^ code, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high + code, 0x85ebca6b);
      high ^= high >>> 13;
    }
    // Zero stands for a free slot.
    high |= 1;
    const slots = this.#slots;
    let slot = 2 * (low & (SLOTS - 1));
    for (; slots[slot] !== 0; slot = (slot + 2) % slots.length) {
      if (slots[slot] === high && slots[slot + 1] === low) return false;
    }
    if (++this.#count <= REMEMBERED_KEYS_MAX) {
      slots[slot] = high;
      slots[slot + 1] = low;
    }
    return true;
  }
}
