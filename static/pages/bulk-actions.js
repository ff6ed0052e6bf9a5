import { ApiError, callApi } from "../app/api.js";
import { showDialog } from "../app/dialog.js";

/**
 * Posts a bulk action. If it would reopen approved photos, shows their count and asks for confirmation.
 * @param {string} url
 * @param {Record<string, any>} [body]
 * @returns {Promise<any>} the response, or undefined if the user cancelled
 */
export async function postBulkAction(url, body = {}) {
  try {
    return await callApi("POST", url, body);
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "would_reopen")) throw error;
    const consequence =
      "A reopened photo goes back to the approval queue, and is not exported until it is approved again.";
    const isConfirmed = await showDialog({
      title: error.message,
      body: [consequence],
      confirm: "Reopen and go on",
      danger: true,
    });
    return isConfirmed ? postBulkAction(url, { ...body, reopen: error.body.approved_photos }) : undefined;
  }
}

/**
 * Starts the job that undoes the edits of `batch`.
 * @param {string} batch
 * @returns {Promise<any>} the job
 */
export function undoBatch(batch) {
  return callApi("POST", `/api/projects/${document.body.dataset.project}/batches/${batch}/undo/`);
}
