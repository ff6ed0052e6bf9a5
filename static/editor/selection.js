/** The ids of the selected objects. */
export class Selection {
  /** @type {ReadonlySet<string>} */
  #ids = new Set();
  #onChange;

  /** @param {(changed: string[]) => void} onChange Receives the added and removed ids. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get ids() {
    return [...this.#ids];
  }

  get size() {
    return this.#ids.size;
  }

  /** The selected id, if there is exactly one. */
  get only() {
    return this.size === 1 ? this.ids[0] : undefined;
  }

  /** @param {string} id */
  has(id) {
    return this.#ids.has(id);
  }

  /** @param {Iterable<string>} ids */
  set(ids) {
    const next = new Set(ids);
    const changed = [...this.ids.filter((id) => !next.has(id)), ...[...next].filter((id) => !this.has(id))];
    this.#ids = next;
    if (changed.length) this.#onChange(changed);
  }

  /** @param {string} id */
  toggle(id) {
    this.set(this.has(id) ? this.ids.filter((other) => other !== id) : [...this.ids, id]);
  }
}
