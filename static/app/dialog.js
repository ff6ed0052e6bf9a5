import { ApiError } from "./api.js";
import { createElement } from "./dom.js";

/**
 * Shows a modal dialog that Enter confirms and Escape cancels.
 * @param {{title: string, body?: import("./dom.js").Child[], confirm?: string, danger?: boolean}} options
 * @returns {Promise<FormData | null>} the fields in `body`, or null if it was cancelled
 */
export function showDialog({ title, body = [], confirm = "OK", danger = false }) {
  const hasFields = body.some((child) => child instanceof Element && child.querySelector("input, select, textarea"));
  const form = createElement(
    "form",
    { method: "dialog", class: "stack" },
    createElement("h2", {}, title),
    ...body.map((child) => (typeof child === "string" ? createElement("p", {}, child) : child)),
    createElement(
      "div",
      { class: "row end" },
      createElement("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      createElement("button", { class: danger ? "danger" : "primary", value: "yes", autofocus: !hasFields }, confirm),
    ),
  );
  const dialog = document.body.appendChild(createElement("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === "yes" ? new FormData(form) : null);
      dialog.remove();
    });
  });
}

const MAX_LENGTH = 2000;

/**
 * Prompts for a line of text and passes it to `send`. On an ApiError, prompts again with the text preserved. Resolves
 * with false if cancelled.
 * @param {{title: string, confirm: string, label?: string, intro?: string, isOptional?: boolean, danger?: boolean}} dialogOptions
 * @param {(text: string) => Promise<unknown>} send
 */
export async function promptAndSubmit({ label = "Reason", intro, isOptional = false, ...dialogOptions }, send) {
  const input = createElement("input", { required: !isOptional, maxlength: MAX_LENGTH, autocomplete: "off" });
  const errorNotice = createElement("p", { class: "notice danger", role: "alert", hidden: true });
  while (await showDialog({ ...dialogOptions, body: [intro, createElement("label", {}, label, input), errorNotice] })) {
    try {
      await send(input.value);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      Object.assign(errorNotice, { textContent: error.message, hidden: false });
    }
  }
  return false;
}
