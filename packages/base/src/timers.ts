/** The longest delay that a timer takes. A longer one would fire at once. */
export const TIMER_MS_MAX = 2 ** 31 - 1;
