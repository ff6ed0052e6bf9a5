import { getElement } from "../../app/dom.js";
import { onFilesSelected } from "../../app/file-input.js";
import { showToast } from "../../app/toast.js";
import { showBatchResult } from "../../editor/prelabel/batch-result.js";
import { shouldUpload } from "./files.js";
import { enqueueUploads } from "./upload.js";

onFilesSelected((sources) => enqueueUploads(sources.then((all) => all.filter(shouldUpload))));

document.addEventListener("change", (event) => {
  const all = /** @type {HTMLInputElement} */ (event.target);
  if (all.id !== "select-all") return;
  for (const checkbox of getElement("photo-table").querySelectorAll("td [type=checkbox]"))
    checkbox.checked = all.checked;
});
// The API reads a blank name as "no lot", which has a button of its own. Enter in the field clicks this one too.
document.addEventListener("click", (event) => {
  if (!(/** @type {Element} */ (event.target).closest("#move-to-lot")) || getElement("lot-name").value.trim()) return;
  event.preventDefault();
  showToast("Type the name of the lot to move the photos to.", { error: true });
  getElement("lot-name").focus();
});
document.addEventListener("api-done", (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  if (detail?.left_out_reasons) showBatchResult(detail);
  const all = /** @type {HTMLInputElement | null} */ (document.getElementById("select-all"));
  if (all) all.checked = false;
});
