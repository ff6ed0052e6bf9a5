// Edits to one ring of an outline. Other rings and parts are unchanged.
import { UserError } from "../errors.js";
import { findMinBy, findNearestOnOutline, getDistance } from "./measure.js";

/** @import { Geometry, OutlinePosition, Point, Ring } from "./measure.js" */
/** @typedef {{part: number, ring: number, index: number}} Vertex */

/**
 * @param {Geometry} geometry
 * @param {Point} point
 * @returns {Vertex & {point: Point}}
 */
export function findNearestVertex(geometry, point) {
  const vertices = geometry.flatMap((rings, part) =>
    rings.flatMap((points, ring) => points.map((at, index) => ({ part, ring, index, point: at }))),
  );
  return findMinBy(vertices, (vertex) => getDistance(vertex.point, point));
}

/** @type {(geometry: Geometry, vertex: Vertex, to: Point) => Geometry} */
export const moveVertex = (geometry, vertex, to) => updateRing(geometry, vertex, (ring) => ring.with(vertex.index, to));

/** @type {(geometry: Geometry, vertex: Vertex, at: Point) => Geometry} */
export const insertVertex = (geometry, vertex, at) =>
  updateRing(geometry, vertex, (ring) => ring.toSpliced(vertex.index, 0, at));

/**
 * Returns `geometry` without `vertex`. A ring left with two vertices is removed.
 * @type {(geometry: Geometry, vertex: Vertex) => Geometry}
 */
export function removeVertex(geometry, vertex) {
  const rest = updateRing(geometry, vertex, (ring) => ring.toSpliced(vertex.index, 1))
    .filter(([outline]) => outline.length > 2)
    .map((part) => part.filter((ring) => ring.length > 2));
  if (!rest.length) throw new UserError("An outline needs three vertices. Delete the object instead.");
  return rest;
}

/**
 * Returns `geometry` with the shorter arc between the endpoints of `line` replaced by `line`.
 * @param {Geometry} geometry
 * @param {Point[]} line
 */
export function replaceArc(geometry, line) {
  const start = findNearestOnOutline(geometry, line[0]);
  return updateRing(geometry, start, (ring) => {
    const end = findNearestOnOutline([[ring]], line[line.length - 1]);
    const arcs = [traceArc(ring, end, start), traceArc(ring, start, end).reverse()];
    return [...line.slice(1, -1), ...findMinBy(arcs, (arc) => -computeLineLength(arc))];
  });
}

/**
 * Returns the points of `ring` from position `from` forwards to `to`.
 * @type {(ring: Ring, from: OutlinePosition, to: OutlinePosition) => Point[]}
 */
function traceArc(ring, from, to) {
  const count = (to.edge - from.edge + ring.length) % ring.length || (to.fraction < from.fraction ? ring.length : 0);
  const innerPoints = Array.from({ length: count }, (_, step) => ring[(from.edge + 1 + step) % ring.length]);
  return [from.point, ...innerPoints, to.point];
}

/** @param {Point[]} line */
const computeLineLength = (line) =>
  line.slice(1).reduce((sum, point, index) => sum + getDistance(line[index], point), 0);

/** @type {(geometry: Geometry, where: {part: number, ring: number}, change: (ring: Ring) => Ring) => Geometry} */
const updateRing = (geometry, { part, ring }, change) =>
  geometry.with(part, geometry[part].with(ring, change(geometry[part][ring])));
