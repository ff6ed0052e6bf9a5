/**
 * Installs the handlers that submit forms to the REST API, so that validation exists only there.
 *
 * A form or button with `data-api="POST /api/…"` sends its fields (a button: its `data-body`) as JSON. It then
 * navigates to `data-then`, where `{name}` is a response field, or else refreshes the `data-live` elements.
 * `data-confirm` is a confirmation prompt, `data-done` a success toast, and the "api-done" event has the response.
 */

import { ApiError, callApi } from "./api.js";
import { showDialog } from "./dialog.js";
import { createElement, getElement } from "./dom.js";
import { refreshPage } from "./live.js";
import { showError, showToast } from "./toast.js";

export function connectForms() {
  document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const source = event.submitter?.dataset.api ? event.submitter : form;
    if (!source.dataset.api) return;
    event.preventDefault();
    submitRequest(source, readForm(form), form);
  });
  document.addEventListener("click", (event) => {
    const button = /** @type {Element} */ (event.target).closest("button");
    if (button?.dataset.api && !(button.form && button.type === "submit")) submitRequest(button, {});
    if (button?.dataset.opens) getElement(button.dataset.opens).showModal();
    if (button?.hasAttribute("data-closes")) button.closest("dialog")?.close();
  });
}

/**
 * Returns the form's values. A name ending in [] yields an array, a number input or `data-number` a number or null, and
 * a single checkbox a boolean.
 * @param {HTMLFormElement} form
 * @returns {FormData | Record<string, any>}
 */
export function readForm(form) {
  if (form.querySelector("[type=file]")) return new FormData(form);
  /** @type {Record<string, any>} */
  const values = {};
  for (const field of /** @type {HTMLInputElement[]} */ ([...form.elements])) {
    if (!field.name || field.disabled || field.tagName === "BUTTON") continue;
    const isNumber = field.type === "number" || field.hasAttribute("data-number");
    const value = isNumber ? (field.value === "" ? null : Number(field.value)) : field.value;
    const isUnchecked = ["checkbox", "radio"].includes(field.type) && !field.checked;
    if (field.name.endsWith("[]")) (values[field.name.slice(0, -2)] ??= []).push(...(isUnchecked ? [] : [value]));
    else if (field.type === "checkbox") values[field.name] = field.checked;
    else if (!isUnchecked) values[field.name] = value;
  }
  return values;
}

/**
 * @param {HTMLElement} source
 * @param {FormData | Record<string, any>} values
 * @param {HTMLFormElement} [form]
 */
async function submitRequest(source, values, form) {
  const { api: route = "", body = "{}", confirm, done, then } = source.dataset;
  if (source.ariaBusy === "true") return;
  const label = source instanceof HTMLButtonElement ? source.textContent?.trim() || source.ariaLabel : null;
  if (confirm && !(await showDialog({ title: confirm, confirm: label ?? "OK", danger: source.matches(".danger") })))
    return;
  const [method, url] = route.split(" ");
  form?.querySelector(".form-error")?.remove();
  source.ariaBusy = "true";
  try {
    const response = await callApi(
      method,
      url,
      values instanceof FormData ? values : { ...values, ...JSON.parse(body) },
    );
    source.dispatchEvent(new CustomEvent("api-done", { detail: response, bubbles: true }));
    if (then) return location.assign(then.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(response[name])));
    source.closest("dialog")?.close();
    if (method === "POST") form?.reset();
    if (done) showToast(done);
    refreshPage();
  } catch (error) {
    if (!(error instanceof ApiError && form?.matches(".stack"))) return showError(error);
    form.lastElementChild?.before(
      createElement("p", { class: "notice danger form-error", role: "alert" }, error.message),
    );
  } finally {
    source.ariaBusy = null;
  }
}

/**
 * Submits a form with `data-submit-on-change` on each change. An arrow key in a select is a change, so for keyboard
 * input the URL fragment names the field and the new page restores its focus.
 */
export function connectFilters() {
  const previous = document.querySelector(`[data-submit-on-change] [name="${CSS.escape(location.hash.slice(1))}"]`);
  if (previous instanceof HTMLElement) previous.focus();

  let isUsingKeyboard = false;
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (isUsingKeyboard = type === "keydown"));
  document.addEventListener("change", (event) => {
    const { form, name } = /** @type {HTMLInputElement} */ (event.target);
    if (!form?.hasAttribute("data-submit-on-change")) return;
    form.action = location.pathname + (isUsingKeyboard ? `#${name}` : "");
    form.requestSubmit();
  });
}
