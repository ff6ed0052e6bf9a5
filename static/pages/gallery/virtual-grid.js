/** A virtualized grid. Only the visible rows, and one beyond each edge, are in the DOM. */

import { createElement, formatCount } from "../../app/dom.js";
import { computeRows, findRow } from "./layout.js";
import { renderTile } from "./tile.js";

const CAPTION_HEIGHT = 22;

/** @import { Row } from "./layout.js" */
/** @import { ObjectList } from "./objects.js" */
/** @import { Selection } from "./selection.js" */

export class VirtualGrid {
  /** @type {Row[]} */
  rows = [];
  /** @type {import("./tile.js").Classes} */
  classes = new Map();
  tileWidth = 112;

  #rowGroup = createElement("div", { role: "rowgroup" });
  #layoutKey = "";
  /** @type {Map<Row, HTMLElement>} */
  #rowElements = new Map();
  /** @type {WeakMap<Element, string>} Each tile's serialized state, so that it is rebuilt only on a change. */
  #tileStates = new WeakMap();

  /**
   * @param {HTMLElement} element
   * @param {ObjectList} list
   * @param {Selection} selection
   */
  constructor(element, list, selection) {
    this.element = element;
    this.list = list;
    this.selection = selection;
    element.append(this.#rowGroup);
    element.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.render()).observe(element);
  }

  render() {
    if (!this.list.items.length) return;
    this.#updateLayout();
    const { scrollTop, clientHeight } = this.element;
    /** @type {(row: Row, margin: number) => boolean} */
    const isNear = ({ top, height }, margin) =>
      top + height + margin > scrollTop && top - margin < scrollTop + clientHeight;
    const nearRows = this.rows.filter((row) => isNear(row, this.tileWidth));
    for (const [row, element] of this.#rowElements) {
      if (nearRows.includes(row)) continue;
      element.remove();
      this.#rowElements.delete(row);
    }
    let isLoading = false;
    for (const [position, row] of nearRows.entries()) {
      const element = this.#rowElements.get(row) ?? this.#addRow(row, position);
      if (row.group !== undefined) continue;
      for (const [column, tile] of [...element.children].entries()) {
        const item = this.#renderTile(tile, row.start + column);
        item.seen ||= Boolean(item.crop) && isNear(row, -row.height / 2);
        isLoading ||= !item.details && isNear(row, 0);
      }
    }
    this.element.ariaBusy = String(isLoading);
    const current = this.#rowGroup.querySelector(".current");
    if (current) this.element.setAttribute("aria-activedescendant", current.id);
    else this.element.removeAttribute("aria-activedescendant");
    const tiles = nearRows.filter(({ group }) => group === undefined);
    if (tiles.length) this.list.requestRange(tiles[0].start, tiles[tiles.length - 1].end);
  }

  /** @param {number} index */
  scrollToIndex(index) {
    const { top = 0, height = 0 } = findRow(this.rows, index) ?? {};
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = index ? Math.min(top, Math.max(scrollTop, top + height - clientHeight)) : 0;
  }

  #updateLayout() {
    const { items, groups } = this.list;
    const columns = Math.max(1, Math.round(this.element.clientWidth / this.tileWidth));
    const width = Math.floor(this.element.clientWidth / columns);
    const layoutKey = String([columns, width, items.length]);
    if (layoutKey === this.#layoutKey) return;
    this.#layoutKey = layoutKey;
    const topRow = this.rows.find(({ top, height }) => top + height > this.element.scrollTop);
    const offset = topRow ? this.element.scrollTop - topRow.top : 0;
    const sizes = groups.length ? groups.map(({ size }) => size) : [items.length];
    this.rows = computeRows(sizes, { columns, rowHeight: width + CAPTION_HEIGHT, hasHeadings: groups.length > 0 });
    const last = this.rows[this.rows.length - 1];
    this.#rowGroup.style.height = `${last.top + last.height}px`;
    this.element.style.setProperty("--tile", `${width}px`);
    this.element.ariaRowCount = String(this.rows.length);
    if (topRow?.start) this.element.scrollTop = (findRow(this.rows, topRow.start)?.top ?? 0) + offset;
  }

  /**
   * @param {Row} row
   * @param {number} position the index among the rows in the DOM
   */
  #addRow(row, position) {
    const { start, end, group } = row;
    const createTile = (/** @type {number} */ index) =>
      createElement("div", { id: `tile-${index}`, class: "tile", role: "gridcell", "data-index": index });
    const cells =
      group === undefined
        ? Array.from({ length: end - start }, (_, step) => createTile(start + step))
        : [this.#createHeading(row, group)];
    const element = createElement("div", { role: "row", "aria-rowindex": this.rows.indexOf(row) + 1 }, ...cells);
    element.style.top = `${row.top}px`;
    this.#rowGroup.insertBefore(element, this.#rowGroup.children[position] ?? null);
    this.#rowElements.set(row, element);
    return element;
  }

  /** @type {(row: Row, group: number) => HTMLElement} */
  #createHeading({ start, end }, group) {
    return createElement(
      "div",
      { class: "group-head", role: "gridcell" },
      createElement("strong", {}, this.list.groups[group].compared ? `Group ${group + 1}` : "Not compared yet"),
      createElement("span", { class: "muted" }, formatCount(end - start, "object")),
      createElement("button", { class: "small", tabindex: -1, "data-group-of": start }, "Select the group"),
    );
  }

  /**
   * @param {Element} tile
   * @param {number} index
   */
  #renderTile(tile, index) {
    const item = this.list.items[index];
    const { details } = item;
    tile.ariaSelected = String(this.selection.indices.has(index));
    tile.classList.toggle("current", index === this.selection.current);
    tile.classList.toggle("deleted", Boolean(details?.deleted));
    const state = JSON.stringify([details, item.crop, this.classes.get(details?.class ?? details?.suggested_class)]);
    if (this.#tileStates.get(tile) !== state) tile.replaceChildren(...renderTile(item, this.classes));
    this.#tileStates.set(tile, state);
    return item;
  }
}
