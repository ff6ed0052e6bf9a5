import { addObjects, clipToNeighbours } from "../actions/outlines.js";
import { UserError } from "../errors.js";
import { fillRing } from "../geometry/clipping.js";
import { getDistance } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";
import { HIT_RADIUS, startLineDrag } from "./gestures.js";
import { createNewObjectOptions } from "./options.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { Tool } from "./toolbox.js" */

/**
 * Returns the tool that draws an outline from clicks and freehand segments.
 * @type {(editor: Editor) => Tool}
 */
export function createPolygonTool(editor) {
  /** @type {Point[][]} One entry per click or freehand segment, so that each can be undone. */
  let steps = [];

  /** @type {(a: Point, b: Point, tolerance?: number) => boolean} */
  const isNear = (a, b, tolerance = HIT_RADIUS) => getDistance(a, b) * editor.view.scale <= tolerance;

  function commitDraft() {
    const ring = steps.flat();
    if (ring.length < 3) throw new UserError("An outline needs at least three points.");
    addObjects(editor, "draw", [clipToNeighbours(editor, fillRing(ring))]);
    steps = [];
  }

  return {
    id: "polygon",
    title: "Polygon or freehand",
    icon: "pen-tool",
    keys: ["p", "n"],
    edits: true,
    options: createNewObjectOptions(editor),
    getHint: () =>
      steps.length
        ? "Click the first point or press Enter to finish. Backspace takes back a point, Esc drops the shape."
        : "Click around an object, or drag to draw freehand.",
    hasDraft: () => steps.length > 0,
    commitDraft,
    cancel: () => void (steps = []),
    undoStep: () => steps.pop(),
    onDoubleClick: () => steps.length && commitDraft(),
    onClick({ point, secondary }) {
      const ring = steps.flat();
      if (secondary) steps.pop();
      else if (ring.length > 2 && isNear(ring[0], point)) commitDraft();
      else if (!ring.length || !isNear(ring[ring.length - 1], point, 2)) steps.push([point]);
    },
    startDrag: (start) =>
      startLineDrag(editor, start, (line) => {
        steps.push(line);
        const ring = steps.flat();
        if (ring.length > 3 && isNear(ring[0], ring[ring.length - 1], 3 * HIT_RADIUS)) commitDraft();
      }),
    drawOverlay(painter) {
      if (!steps.length) return;
      const ring = steps.flat();
      const previewRing = editor.pointer ? [...ring, editor.pointer.point] : ring;
      painter.drawShape([[previewRing]], { ...STYLES.preview, stroke: undefined });
      painter.drawLine(previewRing, { ...STYLES.preview, fill: undefined });
      for (const step of steps) painter.drawDot(step[step.length - 1], 3, STYLES.handle);
      painter.drawDot(
        ring[0],
        editor.pointer && isNear(ring[0], editor.pointer.point) ? HIT_RADIUS : 4.5,
        STYLES.handle,
      );
    },
  };
}
