import { deleteObjects } from "../actions/labels.js";
import { addObjects, clipToNeighbours, updateGeometry } from "../actions/outlines.js";
import { intersectShapes, strokeLine, subtractShapes, unionShapes } from "../geometry/clipping.js";
import { computeArea, findMinBy, getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { STYLES } from "../view/painter.js";
import { startLineDrag } from "./gestures.js";
import { createBrushSizeOption, createNewObjectOptions } from "./options.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry, Point } from "../geometry/measure.js" */
/** @import { Pointer, Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export const createBrushTool = (editor) => ({
  id: "brush",
  title: "Brush",
  icon: "brush",
  keys: ["b"],
  options: [createBrushSizeOption(editor), ...createNewObjectOptions(editor)],
  getHint: () =>
    "Paint from an object to grow it, or elsewhere for a new one. Shift adds a part to the selected one, Alt erases.",
  ...createStrokeHandlers(editor, ({ alt }) => alt),
});

/** @type {(editor: Editor) => Tool} */
export const createEraserTool = (editor) => ({
  id: "eraser",
  title: "Eraser",
  icon: "eraser",
  keys: ["e"],
  options: [createBrushSizeOption(editor)],
  getHint: () => "Rub out a part of an object. The selected object goes first where the stroke meets several.",
  ...createStrokeHandlers(editor, ({ alt }) => !alt),
});

/**
 * @param {Editor} editor
 * @param {(pointer: Pointer) => boolean} isErasing
 * @returns {Pick<Tool, "edits" | "onClick" | "startDrag" | "drawOverlay">}
 */
function createStrokeHandlers(editor, isErasing) {
  const getRadius = () => editor.preferences.values.brushRadius;
  /** @type {(line: Point[], start: Pointer) => void} */
  const applyStroke = (line, start) =>
    (isErasing(start) ? eraseStroke : paintStroke)(editor, strokeLine(line, getRadius() / editor.view.scale), start);
  return {
    edits: true,
    onClick: (pointer) => pointer.secondary || applyStroke([pointer.point], pointer),
    startDrag: (start) =>
      startLineDrag(
        editor,
        start,
        (line) => applyStroke(line, start),
        (painter, line) =>
          painter.drawLine(line, { stroke: isErasing(start) ? "#f8717170" : "#5eead470", width: 2 * getRadius() }),
      ),
    drawOverlay: (painter) =>
      editor.pointer && painter.drawDot(editor.pointer.point, getRadius(), { ...STYLES.guide, width: 1 }),
  };
}

// A stroke applies to the object's version at the end of the stroke, so it never overwrites a remote change.

/** @type {(editor: Editor, strokeRegion: Geometry, start: Pointer) => void} */
function paintStroke(editor, strokeRegion, start) {
  const object =
    (start.shift && editor.selected) ||
    editor.scene.hitTest(start.point)?.object ||
    findStrokeTarget(editor, strokeRegion);
  if (!object) return void addObjects(editor, "draw", [clipToNeighbours(editor, strokeRegion)]);
  const before = unpackGeometry(object.geometry);
  const after = unionShapes(before, clipToNeighbours(editor, strokeRegion, object));
  editor.selection.set([object.id]);
  if (computeArea(after) >= computeArea(before) + 1) updateGeometry(editor, "brush", object, after);
}

/** @type {(editor: Editor, strokeRegion: Geometry) => void} */
function eraseStroke(editor, strokeRegion) {
  const object = findStrokeTarget(editor, strokeRegion);
  if (!object) return;
  const remainder = subtractShapes(unpackGeometry(object.geometry), [strokeRegion]);
  editor.selection.set([object.id]);
  if (computeArea(remainder) < 1) deleteObjects(editor, [object.id]);
  else updateGeometry(editor, "erase", object, remainder);
}

/**
 * Returns the selected object if `strokeRegion` overlaps it, or else the object with the largest overlap.
 * @param {Editor} editor
 * @param {Geometry} strokeRegion
 */
function findStrokeTarget({ scene, selection }, strokeRegion) {
  const overlaps = scene
    .queryVisible(getBounds(strokeRegion))
    .map(({ object }) => ({
      object,
      shared: computeArea(intersectShapes(unpackGeometry(object.geometry), strokeRegion)),
    }))
    .filter(({ shared }) => shared > 0);
  const best =
    overlaps.find(({ object }) => object.id === selection.only) ?? findMinBy(overlaps, ({ shared }) => -shared);
  return best?.object;
}
