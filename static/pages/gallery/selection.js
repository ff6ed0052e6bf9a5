/** The selected objects, by grid index. */
export class Selection {
  /** @type {Set<number>} */
  indices = new Set();
  current = 0;
  #anchor = 0;
  /** @type {number[]} The selection that a Shift range is added to. */
  #baseIndices = [];

  /** @param {Iterable<number>} indices */
  set(indices) {
    this.indices = new Set(indices);
    this.#baseIndices = [...this.indices];
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  setRange(start, end) {
    this.set(createRange(start, end));
    if (this.current < start || this.current >= end) this.current = this.#anchor = start;
  }

  /**
   * @param {number} index
   * @param {"only" | "toggle" | "stretch" | "move"} mode
   */
  moveTo(index, mode) {
    this.current = index;
    if (mode === "stretch") {
      this.indices = new Set([
        ...this.#baseIndices,
        ...createRange(Math.min(index, this.#anchor), Math.max(index, this.#anchor) + 1),
      ]);
      return;
    }
    if (mode === "only") this.indices = new Set([index]);
    if (mode === "toggle" && !this.indices.delete(index)) this.indices.add(index);
    this.#anchor = index;
    this.#baseIndices = [...this.indices];
  }
}

/** @type {(start: number, end: number) => number[]} */
const createRange = (start, end) => Array.from({ length: end - start }, (_, step) => start + step);
