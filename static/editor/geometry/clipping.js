// Boolean operations on outlines. Clipper uses integers, so coordinates are scaled by STEPS_PER_PIXEL.
import { ClipType, Clipper, EndType, FillRule, JoinType, PolyTree64 } from "../../vendor/clipper/index.js";
import { STEPS_PER_PIXEL } from "../packing.js";
import { computeSignedArea } from "./measure.js";

/** @import { Geometry, Point, Ring } from "./measure.js" */
/** @typedef {{x: number, y: number}[]} Path */

const ARC_TOLERANCE = STEPS_PER_PIXEL / 8;

/** @type {(...geometries: Geometry[]) => Geometry} */
export const unionShapes = (...geometries) => runBooleanOperation(ClipType.Union, geometries.flatMap(toPaths));

/** @type {(geometry: Geometry, others: Geometry[]) => Geometry} */
export const subtractShapes = (geometry, others) =>
  runBooleanOperation(ClipType.Difference, toPaths(geometry), others.flatMap(toPaths));

/** @type {(a: Geometry, b: Geometry) => Geometry} */
export const intersectShapes = (a, b) => runBooleanOperation(ClipType.Intersection, toPaths(a), toPaths(b));

/**
 * Returns the region enclosed by `ring`, which may self-intersect.
 * @param {Ring} ring
 */
export const fillRing = (ring) => runBooleanOperation(ClipType.Union, [toPath(ring)]);

/**
 * Returns `geometry` dilated by `margin` pixels, or eroded if `margin` is negative.
 * @param {Geometry} geometry
 * @param {number} margin
 */
export const offsetShape = (geometry, margin) => inflatePaths(toPaths(geometry), margin, EndType.Polygon);

/**
 * Returns the region within `radius` pixels of `line`.
 * @param {Point[]} line
 * @param {number} radius
 */
export const strokeLine = (line, radius) => inflatePaths([toPath(line)], radius, EndType.Round);

/**
 * @param {Point[]} line
 * @param {number} tolerance
 */
export const simplifyLine = (line, tolerance) =>
  toRing(Clipper.simplifyPath(toPath(line), tolerance * STEPS_PER_PIXEL, false));

/** @type {(paths: Path[], margin: number, end: EndType) => Geometry} */
function inflatePaths(paths, margin, end) {
  const inflated = Clipper.inflatePaths(paths, margin * STEPS_PER_PIXEL, JoinType.Round, end, 2, ARC_TOLERANCE);
  return runBooleanOperation(ClipType.Union, inflated);
}

/** @type {(operation: ClipType, subject: Path[], clip?: Path[]) => Geometry} */
function runBooleanOperation(operation, subject, clip = []) {
  const tree = new PolyTree64();
  Clipper.booleanOpWithPolyTree(operation, subject, clip, tree, FillRule.NonZero);
  return collectParts(tree);
}

/**
 * Converts the tree below `node` to parts. Levels alternate between outlines and holes; an island in a hole is a
 * separate part.
 * @param {PolyTree64} node
 * @returns {Geometry}
 */
function collectParts(node) {
  return getChildren(node).flatMap((outline) => {
    const holes = getChildren(outline);
    return [[outline, ...holes].map(({ polygon }) => toRing(polygon ?? [])), ...holes.flatMap(collectParts)];
  });
}

/** @param {PolyTree64} node */
const getChildren = (node) => Array.from({ length: node.count }, (_, index) => node.child(index));

/**
 * Converts `geometry` to paths with normalized winding, which Clipper uses to identify holes.
 * @param {Geometry} geometry
 */
const toPaths = (geometry) =>
  geometry.flatMap((part) =>
    part.map((ring, index) => toPath(computeSignedArea(ring) > 0 === (index === 0) ? ring : ring.toReversed())),
  );

/** @type {(ring: Ring) => Path} */
const toPath = (ring) =>
  ring.map(([x, y]) => ({ x: Math.round(x * STEPS_PER_PIXEL), y: Math.round(y * STEPS_PER_PIXEL) }));

/** @type {(path: Path) => Ring} */
const toRing = (path) => path.map(({ x, y }) => [x / STEPS_PER_PIXEL, y / STEPS_PER_PIXEL]);
