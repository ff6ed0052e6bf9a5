// Tracks which parts of a photo have been viewed at working zoom, and computes a scan order.
import { containsBox, findMinBy, getCentre, getDistance } from "../geometry/measure.js";

/** @import { Box, Point } from "../geometry/measure.js" */

const CELLS = 40;
/** The overlap fraction of adjacent viewports, so that each object is fully inside at least one. */
const OVERLAP = 0.12;

export class Coverage {
  /**
   * @param {Box} photoBox
   * @param {string} [saved] A previous result of `toString`.
   */
  constructor([, , width, height], saved = "") {
    const [cellWidth, cellHeight] = [width / CELLS, height / CELLS];
    this.cells = Array.from({ length: CELLS * CELLS }, (_, index) => {
      const [left, top] = [(index % CELLS) * cellWidth, Math.floor(index / CELLS) * cellHeight];
      return { box: /** @type {Box} */ ([left, top, left + cellWidth, top + cellHeight]), seen: saved[index] === "1" };
    });
  }

  get seenFraction() {
    return this.cells.filter(({ seen }) => seen).length / this.cells.length;
  }

  /** @param {Box} viewport */
  markSeen(viewport) {
    for (const cell of this.cells) cell.seen ||= containsCentre(viewport, cell.box);
  }

  /** @param {Box} viewport */
  hasUnseen(viewport) {
    return this.cells.some(({ box, seen }) => !seen && containsCentre(viewport, box));
  }

  toString() {
    return this.cells.map(({ seen }) => Number(seen)).join("");
  }
}

/**
 * Returns viewports that cover `photoBox`, in serpentine row order.
 * @param {Box} photoBox
 * @param {Point} size The viewport size, in photo pixels.
 * @returns {Box[]}
 */
export function computeSweepViewports(photoBox, size) {
  const [lefts, tops] = size.map((side, axis) => {
    const excess = photoBox[2 + axis] - side;
    const steps = Math.ceil(excess / (side * (1 - OVERLAP)));
    return steps > 0 ? Array.from({ length: steps + 1 }, (_, step) => (excess * step) / steps) : [excess / 2];
  });
  return tops.flatMap((top, row) =>
    (row % 2 ? lefts.toReversed() : lefts).map(
      (left) => /** @type {Box} */ ([left, top, left + size[0], top + size[1]]),
    ),
  );
}

/**
 * Returns the index of the viewport whose centre is nearest to that of `view`.
 * @type {(viewports: Box[], view: Box) => number}
 */
export const findNearestViewport = (viewports, view) =>
  findMinBy(viewports.keys(), (index) => getDistance(getCentre(viewports[index]), getCentre(view)));

/** @type {(viewport: Box, cell: Box) => boolean} */
const containsCentre = (viewport, cell) => containsBox(viewport, [...getCentre(cell), ...getCentre(cell)]);
