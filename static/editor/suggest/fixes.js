// Applies a check's proposed fix as an ordinary, undoable edit.
import { predictOutline } from "../actions/assist.js";
import { assignClass } from "../actions/labels.js";
import { deleteDuplicate, mergeObjects } from "../actions/merging.js";
import { addObjects, splitObject, updateGeometry } from "../actions/outlines.js";
import { UserError } from "../errors.js";
import { getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry } from "../geometry/measure.js" */
/** @import { Check } from "./suggestions.js" */

/**
 * Returns the outlines that the fix would commit. The click model refines approximate ones.
 * @type {(editor: Editor, check: Check) => Promise<Geometry[]>}
 */
export async function computeFixOutlines(editor, { kind, fix, objects }) {
  const outlines = [fix?.reshape, fix?.add].flatMap((packed) => (packed ? [unpackGeometry(packed)] : []));
  if (!fix?.rough) return outlines;
  const stored = editor.objects.get(objects[0]?.id);
  const object = stored && { ...stored, geometry: fix.reshape ?? stored.geometry };
  try {
    return [await predictOutline(editor, { clicks: [], box: getBounds(outlines[0]), object })];
  } catch (error) {
    // The approximate outline is an acceptable fallback for a missed part, but not for an edge correction.
    if (kind === "edge") throw error;
    return outlines;
  }
}

/**
 * Resolves with false if the fix asked for a class and the user cancelled.
 * @type {(editor: Editor, check: Check, outlines: Geometry[]) => Promise<boolean>}
 */
export async function applyFix(editor, { fix, objects }, outlines) {
  if (!fix) throw new UserError("This check has no obvious fix. Name the object, or dismiss the check.");
  const [object, other] = objects.map(({ id }) => editor.objects.get(id));
  if (!objects.length) addObjects(editor, "outline a missed object", outlines, { classId: null });
  else if (!object) throw new UserError("The object is no longer on the photo.");
  else if (fix.name !== null) assignClass(editor, [object], fix.name);
  else if (fix.remove) {
    if (!other) throw new UserError("The other object is no longer on the photo.");
    if (fix.reshape) return mergeObjects(editor, [object.id, other.id]);
    return fix.remove === object.id ? deleteDuplicate(editor, object, other) : deleteDuplicate(editor, other, object);
  } else if (fix.add) splitObject(editor, object, outlines);
  else updateGeometry(editor, "mend an outline", object, outlines[0]);
  return true;
}
