import { createElement, createIcon } from "./dom.js";

const MAX_TOASTS = 3;
const container = createElement("div", { class: "toasts", popover: "manual", role: "status" });

/**
 * Shows `message` in a temporary notification.
 * @param {string} message
 * @param {{error?: boolean, action?: {label: string, run: () => unknown}}} [options]
 */
export function showToast(message, { error = false, action } = {}) {
  const closeToast = () => item.remove();
  const item = createElement(
    "div",
    { class: error ? "toast error" : "toast" },
    error && createIcon("circle-alert"),
    createElement("span", {}, message),
    action && createElement("button", { class: "small", onclick: () => (closeToast(), action.run()) }, action.label),
    createElement("button", { class: "quiet small", "aria-label": "Dismiss", onclick: closeToast }, createIcon("x")),
  );
  container.replaceChildren(...[...container.children].slice(1 - MAX_TOASTS), item);
  // Reinserted each time, to stay above any dialog opened since.
  document.body.append(container);
  container.showPopover();
  setTimeout(closeToast, error || action ? 10_000 : 4000);
}

/** @param {unknown} error */
export function showError(error) {
  showToast(error instanceof Error ? error.message : String(error), { error: true });
}
