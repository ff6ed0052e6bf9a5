// The photo's workflow status, and the latest revision that the user has seen.
import { callApi } from "../../app/api.js";
import { UserError } from "../errors.js";
import { Emitter } from "../store/emitter.js";

/** @import { Editor } from "../editor.js" */

/**
 * @typedef {object} Status
 * @property {{before: string, after: string, note: string, by: string | null} | null} last_step
 * @property {number | null} reviewed_revision
 * @property {number} others_revision
 * @property {boolean} own_submission
 * @property {boolean} needs_another_reviewer
 */

const OPEN_STATES = ["todo", "in_progress", "changes_requested"];

/** Emits "change" when `status` has been fetched. */
export class Review extends Emitter {
  /** @type {Status | undefined} */
  status;
  #editor;
  #requestCount = 0;

  /** @param {Editor} editor */
  constructor(editor) {
    super();
    this.#editor = editor;
    this.url = `/api/photos/${editor.photo.id}`;
    this.mayLabel = editor.page.role !== "viewer";
    this.mayReview = ["reviewer", "owner"].includes(editor.page.role);
    /** Remote edits up to this revision were loaded with the photo, or have been shown as a diff since. */
    this.seenRevision = editor.session.revision;
    // A failed request is repeated at the next connection.
    for (const type of ["photo", "connected"]) editor.session.on(type, () => this.load().catch(() => {}));
  }

  get isLabeling() {
    return this.mayLabel && OPEN_STATES.includes(this.#editor.photo.state);
  }

  get isReviewing() {
    return this.mayReview && this.#editor.photo.state === "in_review";
  }

  /** @returns {Promise<Status>} */
  async load() {
    const request = ++this.#requestCount;
    const status = await callApi("GET", `${this.url}/review/`);
    if (request === this.#requestCount) {
      this.status = status;
      this.emit("change");
      this.#editor.refresh();
    }
    return status;
  }

  /** Commits any draft shape, waits until all edits are saved, and resolves with the displayed revision. */
  async waitUntilSaved() {
    await this.#editor.tools.flushDrafts();
    try {
      return await this.#editor.session.waitUntilSaved();
    } catch (error) {
      throw new UserError(/** @type {Error} */ (error).message);
    }
  }

  /**
   * @param {string} transition
   * @param {object} [body]
   */
  async postTransition(transition, body = {}) {
    const { state, examined_by } = await callApi("POST", `${this.url}/${transition}/`, body);
    this.#editor.updatePhoto({ state, examined_by });
    await this.load();
  }
}
