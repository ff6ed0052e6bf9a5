const SLOW_THRESHOLD_MS = 1500;

/**
 * Holds the result of the most recent async request. Results of superseded requests are ignored.
 * @template T
 */
export class LatestRequest {
  /** @type {T | undefined} */
  value;
  /** @type {Promise<T> | undefined} */
  #pending;
  #isSlow = false;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isPending() {
    return this.#pending !== undefined;
  }

  /** @param {string} activity The status text while the request is pending. */
  getPendingHint(activity) {
    return this.#isSlow ? `The model is starting or busy; the hand tools work meanwhile. ${activity}…` : `${activity}…`;
  }

  /** @param {() => Promise<T>} request */
  async run(request) {
    const pending = (this.#pending = request());
    const timer = setTimeout(() => {
      this.#isSlow = true;
      this.#onChange();
    }, SLOW_THRESHOLD_MS);
    try {
      const result = await pending;
      if (pending === this.#pending) this.value = result;
    } finally {
      clearTimeout(timer);
      this.#isSlow = false;
      if (pending === this.#pending) this.#pending = undefined;
      this.#onChange();
    }
  }

  /** Resolves with the last successful result once no request is pending. `run` reports errors. */
  async waitForResult() {
    while (this.#pending) await Promise.allSettled([this.#pending]);
    return this.value;
  }
}
