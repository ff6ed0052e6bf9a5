// The differences since the pre-label or a revision, as an overlay and a list.
import { callApi } from "../../app/api.js";
import { createElement, createIcon, formatCount } from "../../app/dom.js";
import { getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { throttleAsync } from "../throttle.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */
/** @import { Painter } from "../view/painter.js" */

/** @typedef {keyof typeof KINDS} Kind */
/** @typedef {{id: string, kinds: Kind[], before: PhotoObject | null, after: PhotoObject | null, box: Box}} Difference */

const KINDS = {
  added: { title: "Added", colour: "#4ade80" },
  removed: { title: "Removed", colour: "#f87171" },
  outline: { title: "Reshaped", colour: "#fbbf24" },
  class: { title: "Renamed", colour: "#e879f9" },
  rest: { title: "Named with the rest", colour: "#cbd5e1" },
};
const PAGE_SIZE = 100;
/** Above this many visible differences, dots are drawn: outlines would slow panning and be too small to read. */
const MAX_OUTLINES = 400;

export class DiffPanel {
  element = createElement("section", { class: "changes", "aria-label": "Changes", hidden: true });
  /** @type {{since: number | "prelabel", label: string} | undefined} */
  #query;
  /** @type {Difference[]} */
  #differences = [];
  /** @type {Difference[]} */
  #filtered = [];
  /** @type {Set<Kind>} "rest" is hidden by default, since a bulk assignment would outnumber the manual changes. */
  #hiddenKinds = new Set(["rest"]);
  #rowLimit = PAGE_SIZE;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    editor.session.on(
      "revision",
      throttleAsync(() => this.#loadDifferences()),
    );
    editor.renderer.addLayer((painter) => this.#drawOverlay(painter));
  }

  /** @type {(since: number | "prelabel", label: string) => Promise<void>} */
  showSince(since, label) {
    this.#query = { since, label };
    this.#rowLimit = PAGE_SIZE;
    return this.#loadDifferences();
  }

  #closePanel() {
    this.#query = undefined;
    this.#differences = this.#filtered = [];
    this.element.hidden = true;
    this.#editor.refresh();
  }

  async #loadDifferences() {
    const query = this.#query;
    if (!query) return;
    const { objects } = await callApi(
      "GET",
      `/api/photos/${this.#editor.photo.id}/diff/?geometry=packed&since=${query.since}`,
    );
    if (query !== this.#query) return;
    this.#differences = objects.map((/** @type {Difference} */ difference) => ({
      ...difference,
      kinds: difference.kinds.map((kind) =>
        kind === "class" && difference.after?.named_by === "rest" ? "rest" : kind,
      ),
      box: getBounds(unpackGeometry((difference.after ?? difference.before)?.geometry ?? "")),
    }));
    this.#renderPanel();
  }

  #renderPanel() {
    const focusedId = this.element.querySelector(":focus")?.id;
    this.#filtered = this.#differences.filter(({ kinds }) => kinds.some((kind) => !this.#hiddenKinds.has(kind)));
    const close = createElement(
      "button",
      { class: "quiet square", "aria-label": "Stop showing changes", onclick: () => this.#closePanel() },
      createIcon("x"),
    );
    const showMore = () => {
      this.#rowLimit += PAGE_SIZE;
      this.#renderPanel();
    };
    this.element.replaceChildren(
      createElement(
        "div",
        { class: "row" },
        createElement("h2", { class: "spacer" }, `Changes since ${this.#query?.label}`),
        close,
      ),
      ...(this.#differences.length
        ? this.#createKindToggles()
        : [createElement("p", { class: "muted" }, "Nothing has changed.")]),
      createElement(
        "div",
        { class: "entries" },
        ...this.#filtered.slice(0, this.#rowLimit).map((difference) => this.#createRow(difference)),
      ),
      this.#filtered.length > this.#rowLimit
        ? createElement(
            "button",
            { id: "more-changes", onclick: showMore },
            `Show more of ${formatCount(this.#filtered.length, "change")}`,
          )
        : "",
    );
    this.element.hidden = false;
    if (focusedId) document.getElementById(focusedId)?.focus();
    this.#editor.refresh();
  }

  #createKindToggles() {
    return /** @type {Kind[]} */ (Object.keys(KINDS)).flatMap((kind) => {
      const count = this.#differences.filter(({ kinds }) => kinds.includes(kind)).length;
      const toggleKind = () => {
        if (!this.#hiddenKinds.delete(kind)) this.#hiddenKinds.add(kind);
        this.#renderPanel();
      };
      const box = createElement("input", {
        type: "checkbox",
        id: `show-${kind}`,
        checked: !this.#hiddenKinds.has(kind),
        onchange: toggleKind,
      });
      box.style.accentColor = KINDS[kind].colour;
      const text = createElement("span", { class: "spacer" }, KINDS[kind].title);
      return count ? [createElement("label", { class: "row" }, box, text, count.toLocaleString("en"))] : [];
    });
  }

  /** @param {Difference} difference */
  #createRow({ id, kinds, before, after, box }) {
    const editor = this.#editor;
    const names = [before, after].flatMap((object) =>
      object ? (editor.getClass(object.class)?.name ?? "unnamed") : [],
    );
    const revealDifference = () => editor.goToObject(id) || editor.view.zoomToBox(box);
    const title = createElement("strong", {}, kinds.map((kind) => KINDS[kind].title).join(", "));
    const row = createElement(
      "button",
      { class: "entry", id: `change-${id}`, onclick: revealDifference },
      title,
      " ",
      [...new Set(names)].join(" → "),
    );
    row.style.borderLeftColor = KINDS[kinds[0]].colour;
    return row;
  }

  /** @param {Painter} painter */
  #drawOverlay(painter) {
    const [left, top, right, bottom] = this.#editor.view.box;
    const visible = this.#filtered.filter(
      ({ box }) => box[2] > left && box[0] < right && box[3] > top && box[1] < bottom,
    );
    for (const { kinds, before, after, box } of visible) {
      const { colour } = KINDS[kinds[0]];
      if (visible.length > MAX_OUTLINES) {
        const [x, y] = painter.toScreen([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2]);
        painter.context.fillStyle = colour;
        painter.context.fillRect(x - 2, y - 2, 4, 4);
        continue;
      }
      if (before && before.geometry !== after?.geometry) {
        painter.drawShape(unpackGeometry(before.geometry), {
          stroke: colour,
          width: 1.5,
          dashed: true,
          cased: true,
          fill: colour,
          opacity: after ? 0 : 0.25,
        });
      }
      if (after) painter.drawShape(unpackGeometry(after.geometry), { stroke: colour, width: 2.5, cased: true });
    }
  }
}
