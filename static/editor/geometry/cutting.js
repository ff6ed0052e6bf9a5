// Splits and merges geometries.
import { STEPS_PER_PIXEL } from "../packing.js";
import { intersectShapes, offsetShape, strokeLine, subtractShapes, unionShapes } from "./clipping.js";
import {
  computeArea,
  findMinBy,
  findNearestOnOutline,
  getBounds,
  getCentre,
  getDistance,
  getLongestSide,
  interpolatePoint,
} from "./measure.js";
import { removeSmallRings } from "./repair.js";

/** @import { Geometry, Point } from "./measure.js" */

const CUT_RADIUS = 2 / STEPS_PER_PIXEL;
/** A piece below this fraction of its part's area is merged into the nearest piece. */
const MIN_PIECE_FRACTION = 0.01;

/**
 * Splits `geometry` along `line`. Returns pieces that partition it, largest first.
 * @param {Geometry} geometry
 * @param {Point[]} line
 * @returns {Geometry[]}
 */
export function splitByLine(geometry, line) {
  const cutRegion = strokeLine(line, CUT_RADIUS);
  const cuts = geometry.map((part) =>
    subtractShapes([part], [cutRegion]).filter((it) => computeArea([it]) > MIN_PIECE_FRACTION * computeArea([part])),
  );
  const cores = cuts.filter((pieces) => pieces.length > 1).flat();
  if (!cores.length) return splitBetweenParts(geometry, line);

  // Dilate each core over the cut region, then assign uncut parts and slivers to the nearest piece.
  /** @type {Geometry[]} */
  const pieces = [];
  for (const core of cores)
    pieces.push(subtractShapes(intersectShapes(offsetShape([core], 3 * CUT_RADIUS), geometry), pieces));
  for (const remainder of subtractShapes(geometry, pieces).filter(
    (part) => computeArea([part]) > CUT_RADIUS * getLongestSide(getBounds([part])),
  )) {
    const nearest = findMinBy(
      pieces,
      (piece) => findNearestOnOutline(piece, getCentre(getBounds([remainder]))).distance,
    );
    pieces[pieces.indexOf(nearest)] = unionShapes(nearest, [remainder]);
  }
  return sortByAreaDescending(pieces);
}

/**
 * Returns one piece per entry of `points`, limited to its mask if it has one. Overlaps go to the nearest point. An
 * uncovered region above 5% of the area becomes an extra piece, since it may be a seed.
 * @param {Geometry} geometry
 * @param {Point[]} points
 * @param {(Geometry | null)[]} masks
 */
export function splitByPoints(geometry, points, masks) {
  const extent = 2 * getLongestSide(getBounds(geometry));
  const regions = masks.map((mask) => (mask ? intersectShapes(mask, geometry) : geometry));
  const pieces = regions.flatMap((region, index) => {
    const overlaps = regions.map((otherRegion, otherIndex) =>
      otherIndex === index
        ? []
        : intersectShapes(otherRegion, createHalfPlane(points[otherIndex], points[index], extent)),
    );
    return sortByAreaDescending(subtractShapes(region, overlaps).map((part) => [part])).slice(0, 1);
  });
  const openingRadius = Math.sqrt(computeArea(geometry)) / 30;
  const uncovered = offsetShape(offsetShape(subtractShapes(geometry, pieces), -openingRadius), openingRadius).map(
    (part) => [part],
  );
  return sortByAreaDescending([
    ...pieces,
    ...uncovered.filter((remainder) => computeArea(remainder) > 0.05 * computeArea(geometry)),
  ]);
}

/**
 * Returns the union of `geometries` with narrow gaps closed. Holes and distant parts are preserved.
 * @param {Geometry[]} geometries
 */
export function mergeShapes(geometries) {
  return geometries.reduce((joined, next) => {
    const closingRadius = Math.max(1.5, Math.sqrt(Math.min(computeArea(joined), computeArea(next))) / 25);
    const closed = offsetShape(offsetShape(unionShapes(joined, next), closingRadius), -closingRadius);
    const seam = intersectShapes(offsetShape(joined, 2 * closingRadius), offsetShape(next, 2 * closingRadius));
    const holes = [...joined, ...next].flatMap((part) => part.slice(1).map((hole) => [[hole]]));
    return removeSmallRings(unionShapes(joined, next, subtractShapes(intersectShapes(closed, seam), holes)));
  });
}

/** @type {(geometry: Geometry, line: Point[]) => Geometry[]} */
function splitBetweenParts(geometry, line) {
  const [from, to] = [line[0], line[line.length - 1]];
  /** @param {Geometry[0]} part */
  const isLeft = (part) => {
    const [x, y] = getCentre(getBounds([part]));
    return (to[0] - from[0]) * (y - from[1]) < (to[1] - from[1]) * (x - from[0]);
  };
  return sortByAreaDescending(
    [geometry.filter(isLeft), geometry.filter((part) => !isLeft(part))].filter((it) => it.length),
  );
}

/**
 * Returns the half-plane that is closer to `point` than to `neighbour`, bounded by `extent`.
 * @type {(point: Point, neighbour: Point, extent: number) => Geometry}
 */
function createHalfPlane(point, neighbour, extent) {
  const [x, y] = interpolatePoint(point, neighbour, 0.5);
  const [dx, dy] = [0, 1].map(
    (axis) => ((point[axis] - neighbour[axis]) * extent) / (getDistance(point, neighbour) || 1),
  );
  /** @type {(across: number, along: number) => Point} */
  const toPoint = (across, along) => [x - across * dy + along * dx, y + across * dx + along * dy];
  return [[[toPoint(1, 0), toPoint(1, 1), toPoint(-1, 1), toPoint(-1, 0)]]];
}

/** @param {Geometry[]} pieces */
const sortByAreaDescending = (pieces) => pieces.toSorted((a, b) => computeArea(b) - computeArea(a));
