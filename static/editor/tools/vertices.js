import { updateGeometry } from "../actions/outlines.js";
import { findNearestOnOutline, getDistance } from "../geometry/measure.js";
import { findNearestVertex, insertVertex, moveVertex, removeVertex } from "../geometry/reshaping.js";
import { unpackGeometry } from "../packing.js";
import { STYLES } from "../view/painter.js";
import { HIT_RADIUS } from "./gestures.js";
import { selectAtPointer } from "./select.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry, Point } from "../geometry/measure.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export function createVerticesTool(editor) {
  /** @type {Geometry | undefined} The outline while one of its vertices is dragged. */
  let dragged;

  /**
   * Returns the selected object's vertex at `point`. On an edge, a new vertex is inserted into the returned `geometry`.
   * @param {Point} point
   */
  function hitTestVertex(point) {
    const object = editor.selected;
    if (!object) return undefined;
    const geometry = unpackGeometry(object.geometry);
    const tolerance = HIT_RADIUS / editor.view.scale;
    const vertex = findNearestVertex(geometry, point);
    if (getDistance(vertex.point, point) <= tolerance) return { object, geometry, vertex, isNew: false };
    const position = findNearestOnOutline(geometry, point);
    if (position.distance > tolerance) return undefined;
    const added = { ...position, index: position.edge + 1 };
    return { object, geometry: insertVertex(geometry, added, position.point), vertex: added, isNew: true };
  }

  return {
    id: "vertices",
    title: "Move vertices",
    icon: "spline-pointer",
    keys: ["a"],
    edits: true,
    hovers: true,
    cursor: "default",
    getHint: () =>
      editor.selected
        ? "Drag a vertex to move it, or an edge to add one. Right-click or Alt+click removes a vertex."
        : "Click the object whose outline you want to change.",
    onClick(pointer) {
      const hit = hitTestVertex(pointer.point);
      if (!hit) return selectAtPointer(editor, pointer);
      if (hit.isNew || !(pointer.secondary || pointer.alt)) return;
      updateGeometry(editor, "vertex", hit.object, removeVertex(hit.geometry, hit.vertex));
    },
    startDrag(start) {
      const hit = hitTestVertex(start.point);
      if (!hit) return undefined;
      const cancelDrag = () => void (dragged = undefined);
      return {
        move: ({ point }) => void (dragged = moveVertex(hit.geometry, hit.vertex, point)),
        end() {
          const geometry = dragged ?? hit.geometry;
          cancelDrag();
          updateGeometry(editor, "vertex", hit.object, geometry);
        },
        cancel: cancelDrag,
      };
    },
    drawOverlay(painter) {
      const geometry = dragged ?? unpackGeometry(editor.selected?.geometry ?? "");
      if (dragged) painter.drawShape(dragged, { ...STYLES.preview, opacity: 0 });
      let last = /** @type {Point} */ ([Infinity, Infinity]);
      for (const point of geometry.flat(2)) {
        // Skip overlapping handles, which would hide the edge. Their vertices remain draggable.
        if (getDistance(last, point) * painter.scale >= HIT_RADIUS) painter.drawDot((last = point), 2.5, STYLES.handle);
      }
      const hovered = !dragged && editor.pointer && hitTestVertex(editor.pointer.point);
      if (hovered) painter.drawDot(hovered.vertex.point, 5, hovered.isNew ? STYLES.include : STYLES.handle);
    },
  };
}
