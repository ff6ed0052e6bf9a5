// Validates and normalizes drawn geometry before it is stored.
import { UserError } from "../errors.js";
import { fillRing, intersectShapes, subtractShapes, unionShapes } from "./clipping.js";
import { computeArea, containsBox, getBounds, getCorners } from "./measure.js";

/** @import { Box, Geometry } from "./measure.js" */

const MAX_VERTICES = 100_000;
const MAX_COORDINATE = 1e7;
/** In square pixels. Smaller parts and holes are clipping artifacts. */
const MIN_RING_AREA = 0.25;

/**
 * Returns `geometry` without self-intersections, clipped to `photoBox`. Throws a UserError if it is invalid.
 * @param {Geometry} geometry
 * @param {Box} photoBox
 */
export function repairGeometry(geometry, photoBox) {
  const points = geometry.flat(2);
  if (points.length > MAX_VERTICES) {
    throw new UserError(`The shape has more than ${MAX_VERTICES.toLocaleString("en")} vertices.`);
  }
  if (!points.every(([x, y]) => Math.abs(x) + Math.abs(y) <= MAX_COORDINATE)) {
    throw new UserError("The shape has a point that is not a number, or is far outside the photo.");
  }
  const parts = geometry.map(([outline, ...holes]) => subtractShapes(fillRing(outline), holes.map(fillRing)));
  const merged = removeSmallRings(unionShapes(parts.flat()));
  if (!merged.length) throw new UserError("The shape has no area.");
  if (containsBox(photoBox, getBounds(merged))) return merged;
  const clipped = removeSmallRings(intersectShapes(merged, [[getCorners(photoBox)]]));
  if (!clipped.length) throw new UserError("The shape lies outside the photo.");
  return clipped;
}

/**
 * Returns `geometry` minus `neighbours`, without fragments below 5% of a part's remaining area.
 * @param {Geometry} geometry
 * @param {Geometry[]} neighbours
 */
export function subtractNeighbours(geometry, neighbours) {
  return geometry.flatMap((part) => {
    const pieces = subtractShapes([part], neighbours);
    return pieces.filter((piece) => computeArea([piece]) >= 0.05 * computeArea(pieces));
  });
}

/**
 * Whether two outlines differ by no more than the server's rounding.
 * @type {(a: Geometry, b: Geometry) => boolean}
 */
export const isSameShape = (a, b) =>
  computeArea(subtractShapes(a, [b])) + computeArea(subtractShapes(b, [a])) < 2 * MIN_RING_AREA;

/** @param {Geometry} geometry */
export function removeSmallRings(geometry) {
  /** @param {Geometry[0][0]} ring */
  const isLargeEnough = (ring) => computeArea([[ring]]) >= MIN_RING_AREA;
  return geometry.filter(([outline]) => isLargeEnough(outline)).map((part) => part.filter(isLargeEnough));
}
