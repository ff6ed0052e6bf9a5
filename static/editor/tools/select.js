import { fillRing } from "../geometry/clipping.js";
import { containsPoint, getBounds, getCentre, getCorners } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";
import { findObjectNear, startBoxDrag, startLineDrag } from "./gestures.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry } from "../geometry/measure.js" */
/** @import { Pointer, Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export const createSelectTool = (editor) => ({
  id: "select",
  title: "Select",
  icon: "mouse-pointer-2",
  keys: ["v"],
  hovers: true,
  cursor: "default",
  getHint: () =>
    editor.selection.size && !editor.readOnly
      ? "A number key or C names the selection, X calls it debris, Del deletes it. Shift+click selects more."
      : "Click an object to select it, or Shift+drag a box around many. Drag to pan, scroll to zoom.",
  onClick: (pointer) => (pointer.secondary ? promptClassAt(editor, pointer) : selectAtPointer(editor, pointer)),
  onDoubleClick: () => editor.selection.only && !editor.readOnly && editor.tools.activate("vertices"),
  startDrag: (start) =>
    start.shift || start.alt
      ? startBoxDrag(editor, start, (box) => selectInRegion(editor, [[getCorners(box)]], start))
      : undefined,
});

/** @type {(editor: Editor) => Tool} */
export const createLassoTool = (editor) => ({
  id: "lasso",
  title: "Lasso",
  icon: "lasso-select",
  keys: ["l"],
  hovers: true,
  getHint: () => "Draw a loop around objects. Shift adds to the selection, Alt takes away.",
  onClick: (pointer) => selectAtPointer(editor, pointer),
  startDrag: (start) =>
    startLineDrag(
      editor,
      start,
      (loop) => selectInRegion(editor, fillRing(loop), start),
      (painter, loop) => painter.drawShape([[loop]], STYLES.region),
    ),
});

/** @type {(editor: Editor, pointer: Pointer) => void} */
export function selectAtPointer(editor, { point, shift }) {
  const object = findObjectNear(editor, point);
  if (!shift) editor.selection.set(object ? [object.id] : []);
  else if (object) editor.selection.toggle(object.id);
}

/**
 * Opens the class picker for the object under the pointer, or for the selection if it includes that object.
 * @type {(editor: Editor, pointer: Pointer) => unknown}
 */
function promptClassAt(editor, { point }) {
  const id = findObjectNear(editor, point)?.id;
  if (id && !editor.selection.has(id)) editor.selection.set([id]);
  return id && !editor.readOnly && editor.commands.run("name");
}

/**
 * Selects the objects whose centres are in `region`. Shift adds them and Alt removes them.
 * @type {(editor: Editor, region: Geometry, pointer: Pointer) => void}
 */
function selectInRegion({ scene, selection }, region, { shift, alt }) {
  const shapes = region.length ? scene.queryVisible(getBounds(region)) : [];
  const inside = new Set(shapes.filter(({ box }) => containsPoint(region, getCentre(box))).map(({ id }) => id));
  if (alt) selection.set(selection.ids.filter((id) => !inside.has(id)));
  else selection.set([...(shift ? selection.ids : []), ...inside]);
}
