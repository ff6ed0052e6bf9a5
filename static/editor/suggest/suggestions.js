// The server's suggested classes and open checks for the photo, updated within seconds of an edit.
import { callApi } from "../../app/api.js";
import { UserError } from "../errors.js";
import { Emitter } from "../store/emitter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */

/**
 * @typedef {object} Fix Outlines are packed. `name` and `reshape` are for the check's first object.
 * @property {string} label
 * @property {number | null} name
 * @property {string | null} reshape
 * @property {string | null} add
 * @property {string | null} remove
 * @property {boolean} rough The outline is approximate.
 */

/**
 * @typedef {object} Check
 * @property {string} key
 * @property {string} kind
 * @property {string} title
 * @property {string} reason
 * @property {Box} box
 * @property {{id: string, version: number}[]} objects Empty for a missed object.
 * @property {Fix | null} fix
 */

const MAX_PARTIAL_REPAINT = 200;

/** Emits "change". */
export class Suggestions extends Emitter {
  /** @type {Map<string, number>} The class suggested for each unnamed object. */
  suggested = new Map();
  /** @type {Set<string>} The ids of objects that must be viewed before they are classified. */
  held = new Set();
  /** @type {Map<string, string>} The flag reason for each object that needs an individual decision. */
  flagged = new Map();
  /** @type {Check[]} The open checks, highest priority first. */
  checks = [];
  /** @type {string[]} */
  sample = [];
  /** The number of objects not yet compared. `failure` is the error message, if any. */
  waiting = 0;
  failure = "";
  isLoaded = false;
  /** @type {Set<string>} Keys of checks resolved locally, which the server may still report. */
  #closedKeys = new Set();
  #requestCount = 0;
  #editor;
  #url;

  /** @param {Editor} editor */
  constructor(editor) {
    super();
    this.#editor = editor;
    this.#url = `/api/photos/${editor.photo.id}`;
    // A failed request is repeated at the next connection.
    for (const type of ["suggestions", "connected"]) editor.session.on(type, () => this.load().catch(() => {}));
    this.on("change", () => editor.refresh());
  }

  load() {
    return this.#fetchSuggestions("GET", "suggestions/");
  }

  /** Saves all edits and recomputes the suggestions, for actions that must not use stale ones. */
  async recompute() {
    await this.#editor.session.waitUntilSaved().catch((error) => {
      throw new UserError(error.message);
    });
    await this.#fetchSuggestions("POST", "suggestions/refresh/");
  }

  /**
   * Removes a check locally after an edit. It reappears if the server still reports it.
   * @param {Check} check
   */
  closeCheck({ key }) {
    this.#closedKeys.add(key);
    this.checks = this.checks.filter((check) => check.key !== key);
    this.emit("change");
  }

  /** @type {(check: Check, dismissed: boolean) => Promise<void>} */
  async setDismissed(check, dismissed) {
    await callApi(dismissed ? "PUT" : "DELETE", `${this.#url}/checks/${check.key}/dismissal/`).catch((error) => {
      // A new example may have removed the check while it was displayed.
      if (error.status !== 404) throw error;
    });
    if (!dismissed) this.#closedKeys.delete(check.key);
    await this.load();
  }

  /** @type {(method: string, path: string) => Promise<void>} */
  async #fetchSuggestions(method, path) {
    const request = ++this.#requestCount;
    const response = await callApi(method, `${this.#url}/${path}`);
    // A GET that was sent after a refresh may still have been processed before it.
    if (method === "GET" && request !== this.#requestCount) return;
    const { session } = this.#editor;
    if (response.revision >= session.revision && !session.status.unsaved) this.#closedKeys.clear();
    this.#updateSuggestedClasses(response.suggested);
    this.held = new Set(response.held);
    const flagged = /** @type {[string, string[]][]} */ (Object.entries(response.flagged));
    this.flagged = new Map(flagged.flatMap(([reason, ids]) => ids.map((id) => [id, reason])));
    this.checks = /** @type {Check[]} */ (response.checks).filter(({ key }) => !this.#closedKeys.has(key));
    Object.assign(this, {
      sample: response.sample,
      waiting: response.waiting,
      failure: response.failure,
      isLoaded: true,
    });
    this.emit("change");
  }

  /** @param {Record<string, string[]>} byClass */
  #updateSuggestedClasses(byClass) {
    const before = this.suggested;
    this.suggested = new Map(Object.entries(byClass).flatMap(([name, ids]) => ids.map((id) => [id, Number(name)])));
    const ids = new Set([...before.keys(), ...this.suggested.keys()]);
    const changed = [...ids].filter((id) => before.get(id) !== this.suggested.get(id));
    if (changed.length) this.#editor.renderer.restyle(changed.length > MAX_PARTIAL_REPAINT ? undefined : changed);
  }
}
