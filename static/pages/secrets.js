/** Shows a token or link that the server returns only once. A form's `data-secret` names the response field. */

import { showDialog } from "../app/dialog.js";
import { createElement } from "../app/dom.js";

document.addEventListener("api-done", (event) => {
  const { secret, secretTitle = "" } = /** @type {HTMLElement} */ (event.target).dataset;
  if (!secret) return;
  const value = /** @type {CustomEvent} */ (event).detail[secret];
  const field = createElement("input", { value, readonly: true, onfocus: () => field.select() });
  const isLocalLink = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])/.test(value);
  const body = [
    createElement("label", {}, "Copy it now. It is not shown again.", field),
    isLocalLink && "This address works only on this computer. For others, put the server's name on the network in it.",
  ];
  // Deferred until the form's own dialog has closed, which would otherwise restore the focus.
  queueMicrotask(async () => {
    // A page served over plain HTTP has no clipboard.
    const confirm = navigator.clipboard ? "Copy and close" : "Done";
    if (!(await showDialog({ title: secretTitle, body, confirm }))) return;
    navigator.clipboard?.writeText(value).catch(() => showDialog({ title: "The browser would not copy it", body }));
  });
});
