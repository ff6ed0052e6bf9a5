/** The import page: each option change updates the preview, and Import submits the form's options. */

import { callApi } from "../../app/api.js";
import { getElement } from "../../app/dom.js";
import { readForm } from "../../app/forms.js";
import { refreshPage } from "../../app/live.js";
import { showError } from "../../app/toast.js";

/** @type {HTMLFormElement} */
const form = getElement("import");
/** Requests are serialized, so that a late preview cannot follow the import. */
let requestQueue = Promise.resolve();

function readOptions() {
  const { min_score, ...values } = /** @type {Record<string, any>} */ (readForm(form));
  const rows = [...form.querySelectorAll("tr")].filter((row) => row.dataset.class);
  const classes = rows.map((row) => {
    const [checkbox, name] = row.querySelectorAll("input");
    return [row.dataset.class, checkbox.checked ? name.value.trim() || row.dataset.class : null];
  });
  return { ...values, min_score: min_score ?? 0, class_map: Object.fromEntries(classes) };
}

/**
 * @param {string} method
 * @param {string} route
 */
function sendOptions(method, route) {
  if (!form.reportValidity()) return;
  const body = readOptions();
  requestQueue = requestQueue.then(() => callApi(method, form.dataset.url + route, body)).then(refreshPage, showError);
}

form.addEventListener("change", () => sendOptions("PATCH", ""));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button?.id === "start" && event.detail < 2) sendOptions("POST", "start/");
});
