const MiB = 1024 * 1024;

export const ROW_BYTES_MAX = 32_767;
export const FAMILY_BYTES_MAX = 127;
export const QUALIFIER_BYTES_MAX = 65_535;
export const VALUE_BYTES_MAX = 16 * MiB;
/** One row mutation, encoded. */
export const EDIT_BYTES_MAX = 32 * MiB;
/** One request or response. */
export const FRAME_BYTES_MAX = 64 * MiB;
/** Unpacking makes an object of as little as one byte, so a frame's limit alone would not bound the memory. */
export const ENVELOPE_VALUES_MAX = 2 ** 21;
export const ENVELOPE_DEPTH_MAX = 64;
