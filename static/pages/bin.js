import { getElement } from "../app/dom.js";
import { showError } from "../app/toast.js";
import { restoreClass } from "./class-restoration.js";

getElement("bin").addEventListener("click", (/** @type {Event} */ event) => {
  const { restore, name } = /** @type {Element} */ (event.target).closest("button")?.dataset ?? {};
  if (restore) restoreClass(restore, name).catch(showError);
});
