import { ApiError, callApi } from "../app/api.js";
import { getElement, readPageData } from "../app/dom.js";
import { showToast } from "../app/toast.js";
import { showBatchResult } from "../editor/prelabel/batch-result.js";
import { RecipeForm } from "../editor/prelabel/form.js";

const form = new RecipeForm(readPageData("setup"));
getElement("recipe-fields").append(form.element);

getElement("recipe").addEventListener("submit", async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const errorNotice = getElement("recipe-error");
  errorNotice.hidden = true;
  try {
    await callApi("PATCH", getElement("recipe").dataset.url, {
      ...form.choice,
      prelabel_new_photos: getElement("new-photos").checked,
    });
    showToast("Saved. It applies to the next runs.");
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    errorNotice.textContent = error.message;
    errorNotice.hidden = false;
    errorNotice.scrollIntoView({ block: "nearest" });
  }
});

getElement("runs").addEventListener("api-done", (/** @type {CustomEvent} */ { detail }) => {
  if (detail?.left_out_reasons) showBatchResult(detail);
});
