// A virtualized list of the visible objects. Its order also applies to the "next object" command.
import { createElement, createIcon } from "../../app/dom.js";
import { getCentre } from "../geometry/measure.js";
import { formatArea } from "../units.js";
import { createClassSwatch, createSelect } from "./controls.js";

/** @import { Editor } from "../editor.js" */
/** @import { Shape } from "../view/scene.js" */

const ROW_HEIGHT = 26;
const ORDERS = { place: "By place", smallest: "Smallest first", largest: "Largest first", score: "Lowest score first" };

export class ObjectList {
  /** @type {Shape[] | undefined} Sorted lazily after a change. */
  #sorted;
  #order = "place";
  /** The last selected index, so that "next" continues after a delete. */
  #lastSelectedIndex = -1;
  #rows = createElement("div", { class: "object-rows" });
  #editor;
  scroller = createElement(
    "div",
    { class: "object-list", role: "listbox", "aria-label": "Objects", tabindex: 0 },
    this.#rows,
  );
  orderSelect = createSelect("Order", ORDERS, (order) => {
    this.#order = order;
    this.invalidate();
    this.render();
  });

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.scroller.ariaMultiSelectable = "true";
    this.scroller.addEventListener("scroll", () => this.render());
    this.scroller.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) event.preventDefault();
      if (step) this.moveSelection(step);
    });
    // Delegated, since rows are replaced on every edit.
    this.scroller.addEventListener("pointerdown", ({ target, shiftKey, ctrlKey, metaKey }) => {
      const id = target instanceof Element && target.closest("[data-object]")?.getAttribute("data-object");
      if (!id) return;
      if (shiftKey) this.#selectRangeTo(id);
      else if (ctrlKey || metaKey) editor.selection.toggle(id);
      else this.#goToObject(id);
    });
    new ResizeObserver(() => this.render()).observe(this.scroller);
  }

  get shapes() {
    if (this.#sorted) return this.#sorted;
    const getKey = this.#createSortKey();
    const keyed = this.#editor.scene.getVisible().map((shape) => ({ shape, key: getKey(shape) }));
    return (this.#sorted = keyed.sort((a, b) => a.key - b.key).map(({ shape }) => shape));
  }

  invalidate() {
    this.#sorted = undefined;
  }

  /** @param {number} step */
  moveSelection(step) {
    const { shapes } = this;
    const current = this.#getSelectedIndex();
    const index = current >= 0 ? current + step : Math.max(this.#lastSelectedIndex, 0) + Math.min(step, 0);
    const shape = shapes.at(index % shapes.length);
    if (shape) this.#goToObject(shape.id);
  }

  /** @param {string} id */
  #goToObject(id) {
    if (this.#editor.goToObject(id)) this.#lastSelectedIndex = this.#getSelectedIndex();
  }

  revealSelection() {
    const index = this.#getSelectedIndex();
    if (index < 0) return;
    this.#lastSelectedIndex = index;
    this.#rows.style.height = `${this.shapes.length * ROW_HEIGHT}px`;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(
      index * ROW_HEIGHT,
      Math.max(scrollTop, (index + 1) * ROW_HEIGHT - clientHeight),
    );
  }

  render() {
    const { scrollTop, clientHeight } = this.scroller;
    if (!clientHeight) return;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const shapes = this.shapes.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
    this.#rows.replaceChildren(...shapes.map((shape, offset) => this.#createRow(shape, first + offset)));
    Object.assign(this.#rows.style, {
      height: `${this.shapes.length * ROW_HEIGHT}px`,
      paddingTop: `${first * ROW_HEIGHT}px`,
    });
  }

  /**
   * Selects the rows from the last single selection to `id`.
   * @param {string} id
   */
  #selectRangeTo(id) {
    const ids = this.shapes.map((shape) => shape.id);
    const ends = [Math.max(this.#lastSelectedIndex, 0), ids.indexOf(id)];
    this.#editor.selection.set(ids.slice(Math.min(...ends), Math.max(...ends) + 1));
  }

  #getSelectedIndex() {
    const id = this.#editor.selection.only;
    return id ? this.shapes.findIndex((shape) => shape.id === id) : -1;
  }

  /** @returns {(shape: Shape) => number} */
  #createSortKey() {
    if (this.#order === "score") return ({ object }) => object.score ?? 2;
    if (this.#order !== "place") return this.#order === "largest" ? ({ area }) => -area : ({ area }) => area;
    // Serpentine order over horizontal bands, which keeps each pan short.
    const [, , width, height] = this.#editor.view.photoBox;
    return ({ box }) => {
      const [x, y] = getCentre(box);
      const band = Math.floor((16 * y) / height);
      return band * width + (band % 2 ? width - x : x);
    };
  }

  /** @type {(shape: Shape, index: number) => HTMLElement} */
  #createRow = ({ id, object, area }, index) => {
    const editor = this.#editor;
    const labelClass = editor.getClass(object.class);
    const row = createElement(
      "div",
      {
        role: "option",
        "aria-selected": String(editor.selection.has(id)),
        "aria-posinset": `${index + 1}`,
        "aria-setsize": `${this.shapes.length}`,
      },
      createClassSwatch(labelClass),
      createElement("span", { class: "name" }, labelClass?.name ?? "Unnamed"),
      object.confirmed ? createIcon("check") : "",
      createElement("span", { class: "figure" }, formatArea(area, editor.photo.mm_per_pixel)),
      createElement("span", { class: "figure score" }, object.score?.toFixed(2) ?? ""),
    );
    row.dataset.object = id;
    return row;
  };
}
