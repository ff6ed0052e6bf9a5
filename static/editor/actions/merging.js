// Edits that combine several objects into one. They prompt before discarding a class.
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";
import { mergeShapes } from "../geometry/cutting.js";
import { unpackGeometry } from "../packing.js";
import { askForMergeClass } from "../ui/merge-dialog.js";
import { serializeGeometry } from "./outlines.js";

/** @import { Editor } from "../editor.js" */
/** @import { Draft, Fields, PhotoObject } from "../store/types.js" */

/**
 * A class for the result, with the first object that has it or is suggested as it.
 * @typedef {{classId: number, object: PhotoObject}} ClassOption
 */

const MAX_MERGED = 50;

/**
 * Merges the objects in `ids`. The largest object of the resulting class keeps its id.
 * @param {Editor} editor
 * @param {string[]} ids
 * @returns {Promise<boolean>} false if the user cancelled
 */
export async function mergeObjects(editor, ids) {
  const shapes = ids.flatMap((id) => editor.scene.shapes.get(id) ?? []);
  if (shapes.length < 2) throw new UserError("Merging takes two or more objects.");
  if (shapes.length > MAX_MERGED) throw new UserError(`No more than ${MAX_MERGED} objects can be merged into one.`);
  const objects = shapes.sort((a, b) => b.area - a.area).map(({ object }) => object);
  const geometry = serializeGeometry(editor, mergeShapes(objects.map((object) => unpackGeometry(object.geometry))));
  const resolved = await resolveClass(editor, objects, "Merge");
  if (!resolved) return false;
  const { source, fields } = resolved;
  editor.commit("merge", [
    { op: "update", object: source.id, base: source, geometry, ...fields },
    ...objects.filter((object) => object !== source).map(createDeleteDraft),
  ]);
  editor.selection.set(editor.isShown(source.id) ? [source.id] : []);
  const labelClass = editor.getClass(fields.class ?? null);
  if (labelClass && objects.some((object) => object.class !== labelClass.id)) {
    showToast(`Merged ${formatCount(objects.length, "object")} as ${labelClass.name}.`);
  }
  return true;
}

/**
 * Deletes `duplicate`. `kept` retains its outline, and gets the class as in a merge.
 * @param {Editor} editor
 * @param {PhotoObject} duplicate
 * @param {PhotoObject} kept
 * @returns {Promise<boolean>} false if the user cancelled
 */
export async function deleteDuplicate(editor, duplicate, kept) {
  const resolved = await resolveClass(editor, [kept, duplicate], "Delete the duplicate");
  if (!resolved) return false;
  /** @type {Draft} */
  const update = { op: "update", object: kept.id, base: kept, ...resolved.fields };
  const isClassChanged = (update.class ?? null) !== kept.class;
  editor.commit("delete", [createDeleteDraft(duplicate), ...(isClassChanged ? [update] : [])]);
  return true;
}

/**
 * Returns a delete draft. With `base`, a remote change while the dialog was open causes a conflict.
 * @type {(object: PhotoObject) => Draft}
 */
const createDeleteDraft = (object) => ({ op: "delete", object: object.id, base: object });

/**
 * Returns the result's class fields and their source object, or null if the user cancelled.
 * @param {Editor} editor
 * @param {PhotoObject[]} objects in order of preference
 * @param {string} confirmLabel
 * @returns {Promise<{source: PhotoObject, fields: Fields} | null>}
 */
async function resolveClass(editor, objects, confirmLabel) {
  const options = getClassOptions(editor, objects);
  if (options.length > 1) {
    const chosen = await askForMergeClass(editor, options, confirmLabel);
    return chosen && { source: chosen.object, fields: { class: chosen.classId, named_by: "person" } };
  }
  const named = objects.find((object) => object.class !== null);
  if (!named) return { source: options[0]?.object ?? objects[0], fields: {} };
  return { source: named, fields: { class: named.class, named_by: named.named_by } };
}

/**
 * Returns the distinct classes of `objects`, quarantine classes first. Suggested classes count only if a quarantine
 * class is involved, since the suggestion for a fragment is unreliable.
 * @type {(editor: Editor, objects: PhotoObject[]) => ClassOption[]}
 */
function getClassOptions(editor, objects) {
  const options = objects.flatMap((object) => {
    const classId = object.class ?? editor.hooks.suggestedClass(object);
    return classId === null ? [] : [{ classId, object }];
  });
  /** @param {ClassOption} option */
  const isQuarantine = ({ classId }) => editor.getClass(classId)?.quarantine ?? false;
  const named = options.filter(({ object }) => object.class !== null);
  const suggested = options.some(isQuarantine) ? options.filter(({ object }) => object.class === null) : [];
  return [...Map.groupBy([...named, ...suggested], ({ classId }) => classId).values()]
    .map(([first]) => first)
    .sort((a, b) => Number(isQuarantine(b)) - Number(isQuarantine(a)));
}
