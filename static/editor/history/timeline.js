// The list of edits to the photo, or to the selected object.
import { callApi } from "../../app/api.js";
import { createElement, createIcon } from "../../app/dom.js";
import { throttleAsync } from "../throttle.js";
import { RevisionViewer } from "./revision-viewer.js";

/** @import { Editor } from "../editor.js" */
/** @import { DiffPanel } from "./changes.js" */

/**
 * @typedef {object} Entry
 * @property {number} revision
 * @property {string} created_at
 * @property {string | null} author
 * @property {"model" | "import" | "person"} origin
 * @property {string} action
 * @property {string} what
 * @property {Record<string, unknown>} source
 */

const PAGE_SIZE = 30;
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export class Timeline {
  element = createElement("section", { class: "timeline", "aria-label": "Edits" });
  #title = createElement("h2", { class: "spacer" }, "Edits");
  #list = createElement("div", { class: "entries" });
  /** @type {Entry[]} */
  #entries = [];
  #hasOlder = false;
  /** @type {string | undefined} The object id that the entries are filtered by. */
  #object;
  #editor;
  #changes;
  #revisionViewer;

  /**
   * @param {Editor} editor
   * @param {DiffPanel} changes
   */
  constructor(editor, changes) {
    this.#editor = editor;
    this.#changes = changes;
    this.#revisionViewer = new RevisionViewer(editor, () => this.#renderEntries());
    const sincePrelabel = this.#createButton("Changes since the pre-label", () =>
      changes.showSince("prelabel", "the pre-label"),
    );
    this.element.append(sincePrelabel, this.#title, this.#list);
    const reloadEntries = throttleAsync(async () => editor.panels.current === "history" && this.#fetchNewest());
    editor.session.on("revision", reloadEntries);
    editor.on("selection", reloadEntries);
  }

  loadEntries() {
    this.#editor.runAction(() => this.#fetchNewest());
  }

  async #fetchNewest() {
    const object = this.#editor.selection.only;
    const { results, next } = await this.#fetchPage(object);
    if (object !== this.#editor.selection.only) return;
    // Keep the loaded older pages if the new page overlaps them.
    const overlapIndex =
      object === this.#object ? this.#entries.findIndex(({ revision }) => revision === results.at(-1)?.revision) : -1;
    if (overlapIndex < 0) this.#hasOlder = next !== null;
    this.#entries = [...results, ...(overlapIndex < 0 ? [] : this.#entries.slice(overlapIndex + 1))];
    this.#object = object;
    this.#renderEntries();
  }

  async #fetchOlder() {
    const [object, oldest] = [this.#object, this.#entries.at(-1)?.revision];
    const { results, next } = await this.#fetchPage(object, oldest);
    if (object !== this.#object || oldest !== this.#entries.at(-1)?.revision) return;
    this.#entries.push(...results);
    this.#hasOlder = next !== null;
    this.#renderEntries();
  }

  /** @type {(object?: string, before?: number) => Promise<{results: Entry[], next: string | null}>} */
  #fetchPage(object, before) {
    const query = `page_size=${PAGE_SIZE}${object ? `&object=${object}` : ""}${before ? `&before=${before}` : ""}`;
    return callApi("GET", `/api/photos/${this.#editor.photo.id}/history/?${query}`);
  }

  #renderEntries() {
    const focusedId = this.#list.querySelector(":focus")?.id;
    this.#title.textContent = this.#object ? "Edits to the selected object" : "Edits to this photo";
    this.#list.replaceChildren(
      ...this.#entries.flatMap((entry) => this.#createRow(entry)),
      this.#hasOlder ? this.#createButton("Show older edits", () => this.#fetchOlder()) : "",
      this.#entries.length
        ? ""
        : createElement("p", { class: "muted" }, "No edits yet. Pre-label the photo, or outline an object."),
    );
    if (focusedId) document.getElementById(focusedId)?.focus();
  }

  /** @param {Entry} entry */
  #createRow(entry) {
    const { revision, author, origin, action, what } = entry;
    const isViewed = revision === this.#revisionViewer.revision;
    const handleClick = () =>
      this.#editor.runAction(() =>
        isViewed ? this.#revisionViewer.stopViewing() : this.#revisionViewer.showRevision(revision),
      );
    const authorLabel = { model: "Model", import: author ?? "Import", person: author ?? "Command line" }[origin];
    const time = createElement("time", { datetime: entry.created_at }, TIME_FORMAT.format(new Date(entry.created_at)));
    const row = createElement(
      "button",
      { class: "entry", id: `revision-${revision}`, "aria-pressed": isViewed, onclick: handleClick },
      createIcon({ model: "wand-sparkles", import: "file-up", person: "user" }[origin]),
      createElement("strong", {}, authorLabel),
      createElement("small", {}, `#${revision}`),
      createElement("span", {}, what),
      createElement("small", {}, action && `${action} · `, time),
    );
    return isViewed ? [row, this.#createDetails(entry)] : [row];
  }

  /** @param {Entry} entry */
  #createDetails({ revision, source, origin, author }) {
    const object = this.#object;
    const metadata = flattenSettings({ ...(origin === "model" && author && { "started by": author }), ...source });
    const mayRestore = object && this.#editor.page.role !== "viewer";
    return createElement(
      "div",
      { class: "details" },
      metadata.length > 0 &&
        createElement(
          "dl",
          {},
          ...metadata.flatMap(([name, value]) => [createElement("dt", {}, name), createElement("dd", {}, value)]),
        ),
      this.#createButton("Changes since then", () => {
        this.#revisionViewer.stopViewing();
        return this.#changes.showSince(revision, `revision ${revision}`);
      }),
      mayRestore &&
        this.#createButton("Restore this object", () => this.#revisionViewer.restoreRevision(revision, object)),
    );
  }

  /** @type {(text: string, run: () => unknown) => HTMLElement} */
  #createButton(text, run) {
    return createElement("button", { class: "small", onclick: () => this.#editor.runAction(run) }, text);
  }
}

/**
 * Flattens nested `settings` to [name, text] pairs.
 * @param {object} settings
 * @returns {[string, string][]}
 */
function flattenSettings(settings) {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value && typeof value === "object" && !Array.isArray(value)) return flattenSettings(value);
    const text = [value ?? ""]
      .flat()
      .map((item) => (typeof item === "object" ? JSON.stringify(item) : item))
      .join(", ");
    return text ? [[name.replaceAll("_", " "), text]] : [];
  });
}
