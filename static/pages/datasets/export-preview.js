/** Renders an export's preview: notes, object counts per class and split, and each lot's split. */

import { createElement, createIcon, formatCount } from "../../app/dom.js";

const SPLITS = { train: "Train", val: "Validation", test: "Test" };

/**
 * @typedef {{name: string, number: number, objects: Record<string, number>}} ExportClass
 * @typedef {{id: number, name: string, photos: number, photo_counts: Record<string, number>, split: keyof typeof SPLITS, pinned: boolean}} Lot
 * @typedef {{photo_counts: Record<string, number>, classes: ExportClass[], lots: Lot[], notes: string[], warnings: string[]}} Summary
 * @typedef {((lot: number, split: string) => unknown) | null} Pin
 */

/**
 * @param {Summary} summary
 * @param {Pin} onPin
 */
export function renderExportPreview(summary, onPin) {
  const objects = sumValues(summary.classes.map((each) => sumValues(Object.values(each.objects))));
  const photos = sumValues(Object.values(summary.photo_counts));
  return [
    createElement("h2", {}, `The next export: ${formatCount(photos, "photo")}, ${formatCount(objects, "object")}`),
    ...summary.warnings.map((text) => createElement("p", { class: "notice warning" }, text)),
    ...summary.notes.map((text) => createElement("p", { class: "notice" }, text)),
    createElement(
      "div",
      { class: "columns" },
      renderClassTable(summary),
      summary.lots.length > 0 && renderLotTable(summary.lots, onPin),
    ),
  ];
}

/** @param {import("../../app/api.js").ApiError} error */
export function renderExportError(error) {
  if (!["nothing_approved", "no_photos"].includes(error.code))
    return createElement("p", { class: "notice danger" }, error.message);
  return createElement(
    "div",
    { class: "empty" },
    createIcon("package"),
    createElement("h2", {}, "Nothing to export"),
    createElement("p", {}, error.message),
  );
}

/** @param {Summary} summary */
function renderClassTable({ classes, photo_counts }) {
  const renderCells = (/** @type {Record<string, number>} */ counts) =>
    Object.keys(SPLITS).map((split) => {
      const isMissing = split === "train" && !counts.train && sumValues(Object.values(counts)) > 0;
      const text = counts[split].toLocaleString("en");
      return createElement(
        "td",
        { class: "number" },
        isMissing ? createElement("span", { class: "badge warning" }, "none") : text,
      );
    });
  const headings = Object.values(SPLITS).map((title) => createElement("th", { class: "number" }, title));
  const rows = classes.map(({ name, number, objects }) =>
    createElement(
      "tr",
      {},
      createElement("td", {}, createElement("span", { class: "muted class-number" }, number), name),
      ...renderCells(objects),
    ),
  );
  return createElement(
    "table",
    { "aria-label": "Objects per class and split" },
    createElement("thead", {}, createElement("tr", {}, createElement("th", {}, "Class"), ...headings)),
    createElement("tbody", {}, ...rows),
    createElement(
      "tfoot",
      { class: "muted" },
      createElement("tr", {}, createElement("td", {}, "Photos"), ...renderCells(photo_counts)),
    ),
  );
}

/**
 * @param {Lot[]} lots
 * @param {Pin} onPin
 */
function renderLotTable(lots, onPin) {
  const rows = lots.map((lot) =>
    createElement(
      "tr",
      {},
      createElement("td", {}, lot.name, describeMixedSplits(lot)),
      createElement("td", { class: "number" }, lot.photos.toLocaleString("en")),
      createElement("td", {}, onPin ? renderSplitSelect(lot, onPin) : SPLITS[lot.split]),
    ),
  );
  const head = createElement(
    "tr",
    {},
    createElement("th", {}, "Lot"),
    createElement("th", { class: "number" }, "Photos"),
    createElement("th", {}, "Split"),
  );
  return createElement(
    "table",
    { "aria-label": "Lots" },
    createElement("thead", {}, head),
    createElement("tbody", {}, ...rows),
  );
}

/**
 * Lists the photos per split, if some of them are outside the lot's split.
 * @param {Lot} lot
 */
function describeMixedSplits({ photos, photo_counts, split }) {
  const used = Object.entries(SPLITS).filter(([key]) => photo_counts[key] > 0);
  const text = used.map(([key, title]) => `${title}: ${photo_counts[key].toLocaleString("en")}`).join(", ");
  return photo_counts[split] < photos && createElement("div", { class: "muted" }, text);
}

/**
 * @param {Lot} lot
 * @param {NonNullable<Pin>} onPin
 */
function renderSplitSelect(lot, onPin) {
  const select = createElement(
    "select",
    { "aria-label": `Split of ${lot.name}`, onchange: () => onPin(lot.id, select.value) },
    createElement("option", { value: "" }, lot.pinned ? "Unpin" : SPLITS[lot.split]),
    ...Object.entries(SPLITS).map(([value, title]) =>
      createElement("option", { value, selected: lot.pinned && lot.split === value }, `${title}, pinned`),
    ),
  );
  return select;
}

/** @param {number[]} numbers */
function sumValues(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0);
}
