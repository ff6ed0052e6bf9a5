/** Picking on a plot: a click, a dragged box, or the arrow keys. */

import { createElement } from "../../app/dom.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box In the canvas's CSS pixels. */

/**
 * Enables selection on `canvas`, replacing its earlier handlers.
 * @param {HTMLCanvasElement} canvas
 * @param {() => {x: number, y: number}[]} getPositions Returns the position of each bar or point.
 * @param {boolean} isXOnly Whether only x matters.
 * @param {(indices: number[]) => void} onPick Receives at least one index, in ascending order.
 */
export function enablePicking(canvas, getPositions, isXOnly, onPick) {
  let cursor = -1;
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    cursor = Math.min(Math.max(0, cursor + step), getPositions().length - 1);
    onPick([cursor]);
  };
  canvas.onpointerdown = (start) => {
    if (start.button) return;
    const outline = createElement("div", { class: "picking-box" });
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      const { left, top, right, bottom } = getDragBox(start, event);
      const style = { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` };
      Object.assign(outline.style, style);
      canvas.after(outline);
    };
    canvas.onpointerup = (event) => onPick(findNearestIndices(getPositions(), getDragBox(start, event), isXOnly));
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = canvas.onpointerup = null;
      outline.remove();
    };
  };
}

/** @type {(first: PointerEvent, second: PointerEvent) => Box} */
function getDragBox(first, second) {
  const [left, right] = [first.offsetX, second.offsetX].sort((a, b) => a - b);
  const [top, bottom] = [first.offsetY, second.offsetY].sort((a, b) => a - b);
  return { left, top, right, bottom };
}

/**
 * Returns the indices of the `positions` inside the box, or else of the nearest one.
 * @type {(positions: {x: number, y: number}[], box: Box, isXOnly: boolean) => number[]}
 */
function findNearestIndices(positions, { left, top, right, bottom }, isXOnly) {
  const distances = positions.map(({ x, y }) =>
    Math.hypot(Math.max(left - x, x - right, 0), isXOnly ? 0 : Math.max(top - y, y - bottom, 0)),
  );
  const minDistance = Math.min(...distances);
  return distances.flatMap((distance, index) => (distance === minDistance ? index : []));
}
