// The line and box drags that several tools share. Each renders itself while active.
import { simplifyLine } from "../geometry/clipping.js";
import { getBoundingBox } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box, Point } from "../geometry/measure.js" */
/** @import { Painter } from "../view/painter.js" */
/** @import { Drag, Pointer } from "./toolbox.js" */

/** The hit-test tolerance, in screen pixels. */
export const HIT_RADIUS = 7;

/**
 * @param {Editor} editor
 * @param {Pointer} start
 * @param {(line: Point[]) => unknown} onComplete Receives the simplified line.
 * @param {(painter: Painter, line: Point[]) => void} [drawOverlay]
 * @returns {Drag}
 */
export function startLineDrag(
  editor,
  start,
  onComplete,
  drawOverlay = (painter, line) => painter.drawLine(line, STYLES.guide),
) {
  const line = [start.point];
  const cancel = editor.renderer.addLayer((painter) => drawOverlay(painter, line));
  return {
    move: ({ point }) => void line.push(point),
    end() {
      cancel();
      return onComplete(simplifyLine(line, 0.4 / editor.view.scale));
    },
    cancel,
  };
}

/**
 * @param {Editor} editor
 * @param {Pointer} start
 * @param {(box: Box) => unknown} onComplete
 */
export function startBoxDrag(editor, start, onComplete) {
  /** @param {Point[]} line */
  const getDragBox = (line) => getBoundingBox([line[0], line[line.length - 1]]);
  return startLineDrag(
    editor,
    start,
    (line) => onComplete(getDragBox(line)),
    (painter, line) => painter.drawBox(getDragBox(line), STYLES.region),
  );
}

/**
 * Returns the visible object within HIT_RADIUS of `point`.
 * @param {Editor} editor
 * @param {Point} point
 */
export const findObjectNear = (editor, point) => editor.scene.hitTest(point, HIT_RADIUS / editor.view.scale)?.object;
