// Navigates to the user's next photo to review or label.
import { ApiError, callApi } from "../../app/api.js";
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";

/** @import { Editor } from "../editor.js" */

const OUTCOME_KEY = "review-outcome";

/**
 * Opens the next photo in the queue under the URL's `queue` filters, or the queue page if there is none.
 * @param {Editor} editor
 * @param {string} outcome The message to show on the next photo.
 */
export async function goToNextInQueue(editor, outcome) {
  const filters = new URLSearchParams(location.search).get("queue") ?? "";
  const queue = `/projects/${encodeURIComponent(editor.photo.project)}/queue/?${filters}`;
  const [next] = (await callApi("GET", `/api${queue}&approvable=true&page_size=1`)).results;
  if (!next) return editor.navigateTo(queue.replace(/\?$/, ""));
  sessionStorage.setItem(OUTCOME_KEY, outcome);
  return editor.navigateTo(`/photos/${next.id}/${filters && `?${new URLSearchParams({ queue: filters })}`}`);
}

export function showLastOutcome() {
  const outcome = sessionStorage.getItem(OUTCOME_KEY);
  sessionStorage.removeItem(OUTCOME_KEY);
  if (outcome) showToast(outcome);
}

/** @param {Editor} editor */
export async function goToNextToLabel(editor) {
  try {
    const next = await callApi("POST", `/api/projects/${encodeURIComponent(editor.photo.project)}/next-photo/`);
    if (next.id === editor.photo.id) throw new UserError("This photo is your next one.");
    await editor.navigateTo(`/photos/${next.id}/`);
  } catch (error) {
    if (error instanceof ApiError && error.code === "nothing_to_do") showToast(error.message);
    else throw error;
  }
}
