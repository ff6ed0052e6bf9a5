import assert from "node:assert/strict";
import { getCorners } from "../../../static/editor/geometry/measure.js";

export const toPoints = (...xy) => Array.from({ length: xy.length / 2 }, (_, n) => xy.slice(2 * n, 2 * n + 2));
export const createBox = (...sides) => [[getCorners(sides)]];
export const createBoxWithHole = (outer, hole) => [[getCorners(outer), getCorners(hole)]];

export function createRandom(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Returns a random star-shaped polygon around a point, on the storage grid. */
export function createBlob(random, [x, y], radius = 60) {
  const count = 8 + Math.floor(random() * 60);
  const ring = Array.from({ length: count }, (_, index) => {
    const [angle, vertexRadius] = [(2 * Math.PI * index) / count, radius * (0.85 + 0.15 * random())];
    return [x + vertexRadius * Math.cos(angle), y + vertexRadius * Math.sin(angle)].map(
      (value) => Math.round(value * 16) / 16,
    );
  });
  return [[random() < 0.5 ? ring : ring.reverse()]];
}

export function assertClose(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
