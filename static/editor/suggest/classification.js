// The commands that accept suggestions and assign the debris class, and the exclusions for "name the rest".
import { callApi } from "../../app/api.js";
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { reloadClasses } from "../actions/classes.js";
import { assignClass, getUnnamedObjects } from "../actions/labels.js";
import { UserError } from "../errors.js";
import { findConflicts, resolveConflict } from "../store/conflicts.js";
import { getObjectIds } from "../store/store.js";

/** @import { Editor } from "../editor.js" */
/** @import { Draft, PhotoObject } from "../store/types.js" */
/** @import { Suggestions } from "./suggestions.js" */

/** @type {(editor: Editor, suggestions: Suggestions) => void} */
export function installClassification(editor, suggestions) {
  editor.hooks.suggestedClass = ({ id }) => suggestions.suggested.get(id) ?? null;
  editor.hooks.getExcludedFromRest = async (ids, classId) => {
    await suggestions.recompute();
    if (ids.every((id) => suggestions.held.has(id))) requireComparisonDone(suggestions);
    const hasOtherSuggestion = (/** @type {string} */ id) => (suggestions.suggested.get(id) ?? classId) !== classId;
    // Also exclude objects whose suggested class differs from `classId`.
    return ids.filter((id) => suggestions.held.has(id) || hasOtherSuggestion(id));
  };
  // Deferred, so that a conflict resolution in progress completes first.
  editor.store.queue.on("change", () => queueMicrotask(() => retryWithoutHeld(editor)));
  editor.commands.addGroup("Suggestions and checks", [
    {
      id: "accept-suggestions",
      title: "Accept the suggested classes",
      icon: "check-check",
      keys: ["shift+x"],
      edits: true,
      run: () => acceptSuggestions(editor, suggestions),
    },
    {
      id: "not-a-seed",
      title: "Not a seed: name the selection debris, and learn from it",
      icon: "ban",
      keys: ["x"],
      edits: true,
      enabled: () => editor.selection.size > 0,
      run: () => assignDebrisClass(editor),
    },
  ]);
}

/** @type {(editor: Editor, suggestions: Suggestions) => PhotoObject[]} Excludes objects hidden by the filter. */
export const getAcceptableObjects = (editor, suggestions) =>
  getUnnamedObjects(editor).filter(({ id }) => suggestions.suggested.has(id) && !suggestions.held.has(id));

/**
 * Resends rejected bulk edits without their `held` objects. The server rejects the whole edit if it flagged an object
 * after sending the suggestions.
 * @param {Editor} editor
 */
function retryWithoutHeld({ store }) {
  for (const conflict of findConflicts(store)) {
    const { held } = conflict.refusal;
    // Leave the conflict to the user if any other change would be discarded.
    const editedSince = getObjectIds(conflict.edits.slice(1));
    if (!held || conflict.conflicting.length || held.some((id) => editedSince.has(id))) continue;
    if (resolveConflict(store, conflict, { theirs: held }))
      showToast(`Left for a closer look after all: ${held.length}.`);
  }
}

/** @param {Suggestions} suggestions */
function requireComparisonDone({ waiting, failure }) {
  if (waiting && !failure) throw new UserError("The objects are still being compared. Try again in a moment.");
}

/** @type {(editor: Editor, suggestions: Suggestions) => Promise<void>} */
async function acceptSuggestions(editor, suggestions) {
  await editor.tools.flushDrafts();
  // The refresh can add objects to a filter by suggested class, which the user has not seen.
  const shownIds = new Set(getUnnamedObjects(editor).map(({ id }) => id));
  await suggestions.recompute();
  const objects = getAcceptableObjects(editor, suggestions).filter(({ id }) => shownIds.has(id));
  /** @type {Draft[]} */
  const drafts = objects.map(({ id }) => ({
    op: "update",
    object: id,
    class: suggestions.suggested.get(id),
    named_by: "suggestion",
  }));
  if (!getUnnamedObjects(editor).length) throw new UserError("No object on show is without a class.");
  if (!drafts.length) requireComparisonDone(suggestions);
  if (!drafts.length) throw new UserError("There is no suggestion to accept. Name one object of each kind first.");
  editor.commit("accept suggestions", drafts, "bulk");
  const remainingCount = getUnnamedObjects(editor).length;
  showToast(
    `Named ${formatCount(drafts.length, "object")} as suggested.${remainingCount ? ` Left for a closer look: ${remainingCount}.` : ""}`,
  );
}

/** @param {Editor} editor */
async function assignDebrisClass(editor) {
  const objects = editor.selection.ids.flatMap((id) => editor.objects.get(id) ?? []);
  const debrisClass = [...editor.classes.values()].find(
    ({ name, ignored }) => ignored && name.toLowerCase() === "debris",
  );
  assignClass(editor, objects, debrisClass?.id ?? (await createDebrisClass(editor)));
}

/** @type {(editor: Editor) => Promise<number>} */
async function createDebrisClass(editor) {
  const response = await callApi("POST", `/api/projects/${encodeURIComponent(editor.page.project.slug)}/debris-class/`);
  await reloadClasses(editor);
  return response.class;
}
