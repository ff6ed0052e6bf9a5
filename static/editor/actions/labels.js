// Edits that do not change geometry. Each is one edit and one undo step, for any number of objects.
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";

/** @import { Editor } from "../editor.js" */
/** @import { Draft, Fields, PhotoObject } from "../store/types.js" */

/** @type {(editor: Editor, objects: PhotoObject[], classId: number | null) => void} */
export function assignClass(editor, objects, classId) {
  updateFields(editor, "name", objects, { class: classId, named_by: "person" });
}

/**
 * Confirms `objects`, or unconfirms them if all are already confirmed.
 * @type {(editor: Editor, objects: PhotoObject[]) => void}
 */
export function confirmObjects(editor, objects) {
  const confirmed = objects.some((object) => !object.confirmed || editor.hooks.isFlagged(object.id));
  updateFields(editor, "confirm", objects, { confirmed });
}

/** @type {(editor: Editor, ids: string[]) => void} */
export function deleteObjects(editor, ids) {
  /** @type {Draft[]} */
  const drafts = editor.hooks.selectActionable(ids).map((object) => ({ op: "delete", object }));
  editor.commit("delete", drafts, ids.length > 1 ? "bulk" : "manual");
  if (ids.length > 1) showToast(`Deleted ${formatCount(drafts.length, "object")}.`);
}

/**
 * Returns the objects without a class that pass the filter.
 * @param {Editor} editor
 */
export const getUnnamedObjects = ({ scene }) =>
  scene.getVisible().flatMap(({ object }) => (object.class === null ? [object] : []));

/**
 * Assigns `classId` to the still unnamed `objects`, except those that require individual review.
 * @type {(editor: Editor, objects: PhotoObject[], classId: number) => Promise<void>}
 */
export async function assignClassToRest(editor, objects, classId) {
  const excludedIds = new Set(
    await editor.hooks.getExcludedFromRest(
      objects.map(({ id }) => id),
      classId,
    ),
  );
  const current = objects.flatMap(({ id }) => editor.store.objects.get(id) ?? []).filter((it) => it.class === null);
  const rest = current.filter(({ id }) => !excludedIds.has(id));
  const skippedNote =
    current.length > rest.length ? ` Left unnamed for a closer look: ${current.length - rest.length}.` : "";
  if (!rest.length) throw new UserError(`Nothing was named.${skippedNote}`);
  updateFields(editor, "name the rest", rest, { class: classId, named_by: "rest" });
  showToast(`Named ${formatCount(rest.length, "object")} ${editor.getClass(classId)?.name}.${skippedNote}`);
}

/** @type {(editor: Editor, direction: "undo" | "redo") => void} */
export function undoOrRedo(editor, direction) {
  editor.input.cancel();
  const { ids = [], skipped = 0 } = editor.store[direction]() ?? {};
  if (skipped) showToast(`Left ${formatCount(skipped, "object")} that someone else has changed since.`);
  const visibleIds = ids.filter((id) => editor.isShown(id));
  if (visibleIds.length <= 20) editor.selection.set(visibleIds);
  const box = editor.scene.shapes.get(visibleIds[0])?.box;
  // Pan to the affected objects if none is in the viewport.
  if (box && !editor.scene.queryVisible(editor.view.box).some(({ id }) => ids.includes(id))) editor.view.revealBox(box);
}

/**
 * Commits `fields` on `objects`, the versions that the user saw. A remote change to one of the same fields since then
 * causes a conflict.
 * @type {(editor: Editor, action: string, objects: PhotoObject[], fields: Fields) => void}
 */
function updateFields(editor, action, objects, fields) {
  const names = /** @type {(keyof Fields)[]} */ (Object.keys(fields));
  /** @type {(a: Fields, b: Fields) => boolean} */
  const hasEqualFields = (a, b) => names.every((name) => a[name] === b[name]);
  const isSingle = objects.length === 1 && fields.named_by !== "rest";
  const actionable = new Set(editor.hooks.selectActionable(objects.map(({ id }) => id)));
  const drafts = objects.flatMap((object) => {
    const current = editor.store.objects.get(object.id);
    // Reassigning a flagged object's current class still resolves the flag, so it must be sent.
    if (
      !actionable.has(object.id) ||
      (current && hasEqualFields(current, fields) && !editor.hooks.isFlagged(object.id))
    )
      return [];
    const base = current && hasEqualFields(current, object) ? current : object;
    return [/** @type {Draft} */ ({ op: "update", object: object.id, base, ...fields })];
  });
  editor.commit(action, drafts, isSingle ? "manual" : "bulk");
  if (isSingle && (fields.class || fields.confirmed)) editor.emit("decided", { id: objects[0].id, fields });
}
