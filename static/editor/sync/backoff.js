/** @typedef {{setTimeout: (callback: () => void, ms: number) => any, clearTimeout: (handle: any) => void}} Timers */

const INITIAL_DELAY_MS = 250;
const MAX_DELAY_MS = 5000;

/** Schedules retries with exponential backoff and jitter. */
export class Backoff {
  #delayMs = INITIAL_DELAY_MS;
  /** @type {unknown} */
  #handle;
  #timers;
  #retry;

  /**
   * @param {Timers} timers
   * @param {() => void} retry
   */
  constructor(timers, retry) {
    this.#timers = timers;
    this.#retry = retry;
  }

  /** Schedules a retry, unless one is already scheduled. */
  schedule() {
    if (this.#handle !== undefined) return;
    const runRetry = () => {
      this.#handle = undefined;
      this.#retry();
    };
    // Jitter prevents all clients from reconnecting to a restarted server at once.
    this.#handle = this.#timers.setTimeout(runRetry, this.#delayMs * (0.75 + Math.random() / 2));
    this.#delayMs = Math.min(this.#delayMs * 2, MAX_DELAY_MS);
  }

  reset() {
    if (this.#handle !== undefined) this.#timers.clearTimeout(this.#handle);
    this.#handle = undefined;
    this.#delayMs = INITIAL_DELAY_MS;
  }
}
