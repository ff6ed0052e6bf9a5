/**
 * A split gives its new pieces the class that the original object had, but sends only a geometry for the original.
 * Applied on top of someone else's class, it would leave the pieces with different classes.
 */

import { applyChange } from "./changes.js";

/** @import { Change, Edit, PhotoObject } from "./types.js" */
/** @typedef {(id: string) => PhotoObject | undefined} ObjectLookup */

/**
 * Returns the changes that create a split's new pieces, or [] if `edit` is not a split of `objectId`.
 * @type {(edit: Edit, objectId: string) => Change[]}
 */
export function getPieceChanges({ action, changes }, objectId) {
  const isSplit =
    ["split", "redo"].includes(action) && changes.some(({ op, object }) => op === "update" && object === objectId);
  return isSplit ? changes.filter(({ op }) => op === "create" || op === "restore") : [];
}

/**
 * Returns `change`, plus the new pieces' class if it splits an object whose class has changed since.
 * @param {Edit} edit
 * @param {Change} change one of `edit.changes`
 * @param {ObjectLookup} findObject returns an object's state before `edit`
 * @returns {Change}
 */
export function addSplitClass(edit, change, findObject) {
  const [piece] = getPieceChanges(edit, change.object);
  if (!piece) return change;
  const classId = applyChange(findObject(piece.object), piece).class;
  return findObject(change.object)?.class === classId ? change : { ...change, class: classId };
}

/**
 * Returns the class of each object in `edits` after applying them in order with `addSplitClass`.
 * @param {Edit[]} edits
 * @param {ReadonlyMap<string, PhotoObject>} savedObjects
 */
export function computeFinalClasses(edits, savedObjects) {
  /** @type {Map<string, PhotoObject>} */
  const objects = new Map();
  /** @type {ObjectLookup} */
  const findObject = (id) => objects.get(id) ?? savedObjects.get(id);
  for (const edit of edits) {
    for (const change of edit.changes.map((it) => addSplitClass(edit, it, findObject))) {
      objects.set(change.object, applyChange(findObject(change.object), change));
    }
  }
  return new Map([...objects].map(([id, object]) => [id, object.class]));
}
