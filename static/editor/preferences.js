// Preferences in localStorage. The editor still works if storage is full or blocked.

const DEFAULTS = {
  filled: true,
  opacity: 0.25,
  brightness: 1,
  contrast: 1,
  stopAtNeighbours: true,
  brushRadius: 14,
  scrolling: "auto",
  usesModel: false,
  phrase: "a seed",
  detector: "",
};

export class Preferences {
  /** @type {Readonly<typeof DEFAULTS>} */
  values = { ...DEFAULTS, ...readStoredValue("preferences") };
  #onChange;

  /** @param {(changed: Partial<typeof DEFAULTS>) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @param {Partial<typeof DEFAULTS>} changed */
  set(changed) {
    this.values = { ...this.values, ...changed };
    writeStoredValue("preferences", this.values);
    this.#onChange(changed);
  }
}

/** @param {string} key */
export function readStoredValue(key) {
  try {
    return JSON.parse(localStorage.getItem(`grainmark.editor.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function writeStoredValue(key, value) {
  try {
    localStorage.setItem(`grainmark.editor.${key}`, JSON.stringify(value));
  } catch {
    // Safe to ignore: no edits are stored here.
  }
}
