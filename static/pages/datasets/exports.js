/** The Export page: syncs the preview with the form, and starts the export. */

import { ApiError, callApi } from "../../app/api.js";
import { getElement } from "../../app/dom.js";
import { readForm } from "../../app/forms.js";
import { refreshPage } from "../../app/live.js";
import { showError } from "../../app/toast.js";
import { renderExportError, renderExportPreview } from "./export-preview.js";

/** @type {HTMLFormElement} */
const form = getElement("export-form");
/** @type {HTMLElement} */
const preview = getElement("export-preview");
/** @type {HTMLElement[]} */
const classRows = [...form.querySelectorAll("div")].filter((row) => row.dataset.class);
let latestRequest = 0;
let renderedState = "";

function readOptions() {
  const values = /** @type {Record<string, any>} */ (readForm(form));
  const hasSize = values.tile === "size";
  return {
    format: values.format,
    all: values.all,
    photos: values.photos || getElement("image-options").hidden,
    tile: hasSize ? String(values.side) : values.tile || null,
    overlap: hasSize ? values.overlap : null,
    lots: values.some_lots ? values.lots : [],
    class_map: values.mapped ? Object.fromEntries(classRows.flatMap(getClassMapEntry)) : {},
    other_classes: values.mapped ? values.other_classes : "",
  };
}

/**
 * @param {HTMLElement} row
 * @returns {[string | undefined, string | null][]} empty if the class keeps its default mapping
 */
function getClassMapEntry(row) {
  const [checkbox, name] = row.querySelectorAll("input");
  if (!checkbox.checked) return [[row.dataset.class, null]];
  if (name.value.trim()) return [[row.dataset.class, name.value]];
  return "ignored" in row.dataset ? [[row.dataset.class, name.placeholder]] : [];
}

function showRelevantFields() {
  getElement("image-options").hidden = !("images" in form.format.selectedOptions[0].dataset);
  getElement("tile-size").hidden = form.side.disabled = form.overlap.disabled = form.tile.value !== "size";
  if (form.some_lots) {
    getElement("lot-choice").hidden = !form.some_lots.checked;
    const lacksLots = form.some_lots.checked && !getElement("lot-choice").querySelector(":checked");
    form.some_lots.setCustomValidity(lacksLots ? "Choose at least one lot, or untick this to export all." : "");
  }
  if (form.mapped) getElement("class-map").hidden = !form.mapped.checked;
  for (const row of classRows) {
    const [checkbox, name] = row.querySelectorAll("input");
    name.disabled = !checkbox.checked;
    name.placeholder = checkbox.checked ? form.other_classes.value.trim() || row.dataset.class : "Left out";
  }
}

async function updatePreview() {
  const request = ++latestRequest;
  const response = await callApi("POST", String(form.dataset.preview), readOptions()).catch((error) => error);
  if (request !== latestRequest) return;
  const isError = response instanceof ApiError;
  form.querySelector("button")?.toggleAttribute("disabled", isError && response.status === 400);
  // Skip an unchanged preview, since rendering would close an open select.
  const state = isError ? response.message : JSON.stringify({ ...response, frozen_at: null });
  if (state === renderedState) return;
  renderedState = state;
  preview.replaceChildren(
    ...(isError
      ? [renderExportError(response)]
      : renderExportPreview(response, preview.dataset.mayPin ? pinLotSplit : null)),
  );
}

/**
 * @param {number} lot
 * @param {string} split
 */
async function pinLotSplit(lot, split) {
  await callApi("PUT", `/api/lots/${lot}/split/`, { split }).catch(showError);
  await updatePreview();
}

form.addEventListener("change", () => (showRelevantFields(), updatePreview()));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await callApi("POST", form.action, readOptions()).then(refreshPage, showError);
  form.ariaBusy = null;
});
document.addEventListener("refreshed", updatePreview);
showRelevantFields();
updatePreview();
