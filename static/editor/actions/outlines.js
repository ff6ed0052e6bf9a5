// Geometry edits. Each is one undo step, and throws a UserError if it is invalid.
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";
import { computeArea, getBounds } from "../geometry/measure.js";
import { isSameShape, repairGeometry, subtractNeighbours } from "../geometry/repair.js";
import { packGeometry, unpackGeometry } from "../packing.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry } from "../geometry/measure.js" */
/** @import { Draft, PhotoObject } from "../store/types.js" */

/**
 * @param {Editor} editor
 * @param {string} action
 * @param {Geometry[]} geometries
 */
export function addObjects(editor, action, geometries, { select = true, classId = editor.newClass } = {}) {
  /** @type {Draft[]} */
  const drafts = geometries.map((it) => ({ op: "create", geometry: serializeGeometry(editor, it), class: classId }));
  const ids = editor.commit(action, drafts);
  if (!ids.every((id) => editor.isShown(id))) showToast("Added, but the filter hides it. Shift+A shows all.");
  if (select) editor.selection.set(ids.filter((id) => editor.isShown(id)));
  return ids;
}

/**
 * @param {Editor} editor
 * @param {string} action
 * @param {PhotoObject} object The version at the start of the gesture.
 * @param {Geometry} geometry
 */
export function updateGeometry(editor, action, object, geometry) {
  editor.commit(action, [
    { op: "update", ...getDraftBase(editor, object), geometry: serializeGeometry(editor, geometry) },
  ]);
}

/**
 * Replaces `object` with `pieces`; the first keeps its id. The others inherit its class with `named_by: "rest"`, since
 * they may be other species.
 * @param {Editor} editor
 * @param {PhotoObject} object The version at the start of the gesture.
 * @param {Geometry[]} pieces
 */
export function splitObject(editor, object, pieces) {
  if (pieces.length < 2) throw new UserError("That leaves the object in one piece. Draw a line across it instead.");
  const [kept, ...others] = pieces.map((piece) => serializeGeometry(editor, piece));
  const { class: inherited } = editor.store.objects.get(object.id) ?? object;
  const classFields = inherited === null ? {} : { class: inherited, named_by: /** @type {const} */ ("rest") };
  const ids = editor.commit("split", [
    { op: "update", ...getDraftBase(editor, object), geometry: kept },
    ...others.map((geometry) => /** @type {Draft} */ ({ op: "create", geometry, ...classFields })),
  ]);
  editor.selection.set(ids);
  return ids;
}

/**
 * Returns `geometry` minus the neighbouring objects, if the `stopAtNeighbours` preference is on.
 * @param {Editor} editor
 * @param {Geometry} geometry
 * @param {PhotoObject} [target] The existing object that `geometry` belongs to, which is not subtracted.
 */
export function clipToNeighbours(editor, geometry, target) {
  if (!editor.preferences.values.stopAtNeighbours || !geometry.length) return geometry;
  const clipped = subtractNeighbours(geometry, findNeighbours(editor, geometry, target));
  if (!target && computeArea(clipped) < 0.1 * computeArea(geometry)) {
    throw new UserError("That is already outlined. To draw over another object, switch off “Stop at neighbours”.");
  }
  return clipped;
}

/** @type {(editor: Editor, geometry: Geometry, target?: PhotoObject) => Geometry[]} */
export const findNeighbours = (editor, geometry, target) =>
  editor.scene
    .queryAll(getBounds(geometry))
    .filter(({ id }) => id !== target?.id)
    .map(({ object }) => unpackGeometry(object.geometry));

/** @type {(editor: Editor, geometry: Geometry) => string} */
export const serializeGeometry = (editor, geometry) => packGeometry(repairGeometry(geometry, editor.view.photoBox));

/**
 * Returns a draft's `object` and `base`. If the geometry changed during the gesture, `base` is the old version, which
 * causes a conflict. Changes to other fields do not.
 * @param {Editor} editor
 * @param {PhotoObject} object
 */
function getDraftBase(editor, object) {
  const current = editor.store.objects.get(object.id);
  const isUnchanged =
    current &&
    (current.geometry === object.geometry ||
      isSameShape(unpackGeometry(current.geometry), unpackGeometry(object.geometry)));
  return { object: object.id, base: isUnchanged ? current : object };
}
