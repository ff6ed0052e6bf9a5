// Measurements and predicates for points, boxes and outlines, in photo pixels.

/** @typedef {[x: number, y: number]} Point */
/** @typedef {Point[]} Ring Without its closing point. */
/** @typedef {Ring[][]} Geometry Parts; each is its outline, then its holes. */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */

/** @type {(a: Point, b: Point) => number} */
export const getDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(a: Point, b: Point, fraction: number) => Point} */
export const interpolatePoint = (a, b, fraction) => [a[0] + (b[0] - a[0]) * fraction, a[1] + (b[1] - a[1]) * fraction];

/** @type {(box: Box) => Point} */
export const getCentre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

/** @type {(box: Box) => number} */
export const getLongestSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);

/** @type {(box: Box, margin: number) => Box} */
export const padBox = (box, margin) => [box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin];

/** @type {(a: Box, b: Box) => boolean} */
export const boxesOverlap = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

/** @type {(outer: Box, inner: Box) => boolean} */
export const containsBox = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

/** @type {(box: Box) => Ring} */
export const getCorners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Returns the item that minimizes `getCost`, or undefined if no cost is below Infinity.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} getCost
 */
export function findMinBy(items, getCost) {
  let best;
  let lowest = Infinity;
  for (const item of items) {
    const cost = getCost(item);
    if (cost < lowest) [best, lowest] = [item, cost];
  }
  return /** @type {T} */ (best);
}

/**
 * @param {Point[]} points
 * @returns {Box}
 */
export function getBoundingBox(points) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of points) {
    left = Math.min(left, point[0]);
    top = Math.min(top, point[1]);
    right = Math.max(right, point[0]);
    bottom = Math.max(bottom, point[1]);
  }
  return [left, top, right, bottom];
}

/** @param {Geometry} geometry */
export function getBounds(geometry) {
  return getBoundingBox(geometry.length === 1 ? geometry[0][0] : geometry.flatMap((part) => part[0]));
}

/** @param {Ring} ring */
export function computeSignedArea(ring) {
  let doubleArea = 0;
  for (let index = 0, last = ring.length - 1; index < ring.length; last = index++) {
    doubleArea += ring[last][0] * ring[index][1] - ring[index][0] * ring[last][1];
  }
  return doubleArea / 2;
}

/** @param {Geometry} geometry */
export function computeArea(geometry) {
  let total = 0;
  for (const part of geometry)
    part.forEach((ring, index) => (total += Math.abs(computeSignedArea(ring)) * (index ? -1 : 1)));
  return total;
}

/**
 * @param {Geometry} geometry
 * @param {Point} point
 */
export function containsPoint(geometry, [x, y]) {
  let inside = false;
  for (const ring of geometry.flat()) {
    for (let index = 0, last = ring.length - 1; index < ring.length; last = index++) {
      const [a, b] = [ring[last], ring[index]];
      if (a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1])) inside = !inside;
    }
  }
  return inside;
}

/** @typedef {{part: number, ring: number, edge: number, fraction: number, point: Point, distance: number}} OutlinePosition */

/**
 * Returns the outline position nearest to `point`: `fraction` of the way from vertex `edge` to the next vertex.
 * @param {Geometry} geometry
 * @param {Point} point
 * @returns {OutlinePosition}
 */
export function findNearestOnOutline(geometry, point) {
  let best = { part: 0, ring: 0, edge: 0, fraction: 0, point, distance: Infinity };
  geometry.forEach((rings, part) =>
    rings.forEach((points, ring) =>
      points.forEach((from, edge) => {
        const to = points[(edge + 1) % points.length];
        const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
        const fraction = clamp(
          ((point[0] - from[0]) * dx + (point[1] - from[1]) * dy) / (dx * dx + dy * dy) || 0,
          0,
          1,
        );
        const projected = interpolatePoint(from, to, fraction);
        const pointDistance = getDistance(projected, point);
        if (pointDistance < best.distance)
          best = { part, ring, edge, fraction, point: projected, distance: pointDistance };
      }),
    ),
  );
  return best;
}

/**
 * Returns the maximum (`length`) and minimum (`width`) Feret diameters, sampled at 1° steps.
 * @param {Geometry} geometry
 */
export function computeFeretDiameters(geometry) {
  const points = geometry.flatMap((part) => part[0]);
  const spans = Array.from({ length: 180 }, (_, degrees) => {
    const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
    let [low, high] = [Infinity, -Infinity];
    for (const point of points) {
      const projection = point[0] * cos + point[1] * sin;
      low = Math.min(low, projection);
      high = Math.max(high, projection);
    }
    return high - low;
  });
  return { length: Math.max(...spans), width: Math.min(...spans) };
}
