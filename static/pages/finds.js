// Confirms and rejects finds.
import { callApi } from "../app/api.js";
import { promptAndSubmit } from "../app/dialog.js";
import { formatCount, getElement } from "../app/dom.js";
import { refreshPage } from "../app/live.js";

document.addEventListener("click", async (event) => {
  const { decide: status, finds: ids } = /** @type {Element} */ (event.target).closest("button")?.dataset ?? {};
  if (!status || !ids) return;
  const finds = ids.split(",").map(Number);
  const confirm = status === "confirmed" ? "Confirm" : "Reject";
  const title = `${confirm} ${finds.length > 1 ? formatCount(finds.length, "find") : "this find"}`;
  const dialogOptions = { title, confirm, label: "Note", isOptional: status === "confirmed" };
  if (
    await promptAndSubmit(dialogOptions, (note) =>
      callApi("POST", getElement("finds").dataset.route, { finds, status, note }),
    )
  ) {
    await refreshPage();
  }
});
