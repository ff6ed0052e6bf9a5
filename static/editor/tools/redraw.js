import { updateGeometry } from "../actions/outlines.js";
import { UserError } from "../errors.js";
import { findMinBy, findNearestOnOutline, padBox } from "../geometry/measure.js";
import { replaceArc } from "../geometry/reshaping.js";
import { unpackGeometry } from "../packing.js";
import { HIT_RADIUS, startLineDrag } from "./gestures.js";
import { selectAtPointer } from "./select.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export const createRedrawTool = (editor) => ({
  id: "redraw",
  title: "Redraw a stretch",
  icon: "pencil-line",
  keys: ["r"],
  edits: true,
  getHint: () => "Start on an outline, draw where the edge should run, and end on the same outline.",
  onClick: (pointer) => selectAtPointer(editor, pointer),
  startDrag(start) {
    const tolerance = (3 * HIT_RADIUS) / editor.view.scale;
    const nearby = editor.scene
      .queryVisible(padBox([...start.point, ...start.point], tolerance))
      .map(({ object }) => object);
    return startLineDrag(editor, start, (line) => {
      const candidates = nearby.filter((object) => getEndpointDistance(object, line) <= tolerance);
      const object =
        candidates.find(({ id }) => editor.selection.has(id)) ??
        findMinBy(candidates, (it) => getEndpointDistance(it, line));
      if (!object) throw new UserError("Start and end the line on the outline that you want to change.");
      updateGeometry(editor, "redraw", object, replaceArc(unpackGeometry(object.geometry), line));
    });
  },
});

/**
 * Returns the larger distance from an endpoint of `line` to the outline of `object`.
 * @type {(object: PhotoObject, line: Point[]) => number}
 */
const getEndpointDistance = (object, line) =>
  Math.max(
    ...[line[0], line[line.length - 1]].map(
      (end) => findNearestOnOutline(unpackGeometry(object.geometry), end).distance,
    ),
  );
