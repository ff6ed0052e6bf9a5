// Previews and restores an earlier revision.
import { callApi } from "../../app/api.js";
import { showDialog } from "../../app/dialog.js";
import { createElement, formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { generateId } from "../store/ids.js";

/** @import { Editor } from "../editor.js" */
/** @import { PhotoObject } from "../store/types.js" */

export class RevisionViewer {
  /** @type {number | undefined} */
  revision;
  #banner = createElement("div", { class: "row viewing" });
  #editor;
  #onChange;

  /**
   * @param {Editor} editor
   * @param {() => void} onChange
   */
  constructor(editor, onChange) {
    this.#editor = editor;
    this.#onChange = onChange;
    editor.commands.add({
      id: "back-to-now",
      title: "Stop looking at an earlier revision",
      group: "Team",
      keys: ["escape"],
      enabled: () => this.revision !== undefined,
      run: () => this.stopViewing(),
    });
  }

  /** @param {number} revision */
  async showRevision(revision) {
    const editor = this.#editor;
    await editor.tools.flushDrafts();
    this.revision = revision;
    /** @type {{objects: PhotoObject[]}} */
    const { objects } = await callApi("GET", `${this.#getRevisionUrl(revision)}?geometry=packed`).catch((error) => {
      this.stopViewing();
      throw error;
    });
    if (this.revision !== revision) return;
    editor.setPreview(new Map(objects.map((object) => [object.id, object])));
    const restoreViewed = () => editor.runAction(() => this.restoreRevision(revision));
    this.#banner.replaceChildren(
      createElement("span", { class: "spacer" }, `Revision ${revision}, with ${formatCount(objects.length, "object")}`),
      editor.page.role === "viewer"
        ? ""
        : createElement("button", { class: "small", onclick: restoreViewed }, "Restore this revision"),
      editor.commands.createButton("back-to-now", { label: "Back to now", className: "small primary" }),
    );
    editor.slots.banner.append(this.#banner);
    this.#onChange();
  }

  stopViewing() {
    this.revision = undefined;
    this.#banner.remove();
    this.#editor.setPreview(null);
    this.#onChange();
  }

  /**
   * @param {number} revision
   * @param {string} [object] restricts the restore to this object id
   */
  async restoreRevision(revision, object) {
    const { session } = this.#editor;
    const seen = await session.waitUntilSaved();
    const body = ["Everyone's later changes are taken back, as one new edit. They stay in the history."];
    if (!object && !(await showDialog({ title: `Restore revision ${revision}?`, body, confirm: "Restore" }))) return;
    const edit = await callApi("POST", `${this.#getRevisionUrl(revision)}restore/?geometry=packed`, {
      id: generateId(),
      seen,
      object,
    });
    this.stopViewing();
    await session.retry();
    const undoRestore = () => this.#editor.runAction(() => this.#undoRestore(edit.revision, object));
    showToast(`${formatCount(edit.changes.length, "object")} restored to revision ${revision}.`, {
      action: { label: "Undo", run: undoRestore },
    });
  }

  /** @type {(revision: number, object?: string) => Promise<void>} */
  #undoRestore(revision, object) {
    return callApi("POST", `${this.#getRevisionUrl(revision - 1)}restore/?geometry=packed`, {
      id: generateId(),
      seen: revision,
      object,
    });
  }

  /** @param {number} revision */
  #getRevisionUrl(revision) {
    return `/api/photos/${this.#editor.photo.id}/revisions/${revision}/`;
  }
}
