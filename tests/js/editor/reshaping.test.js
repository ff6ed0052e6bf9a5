import assert from "node:assert/strict";
import { test } from "node:test";
import {
  computeArea,
  computeFeretDiameters,
  containsPoint,
  getBounds,
} from "../../../static/editor/geometry/measure.js";
import { isSameShape, repairGeometry, subtractNeighbours } from "../../../static/editor/geometry/repair.js";
import { findNearestVertex, removeVertex, replaceArc } from "../../../static/editor/geometry/reshaping.js";
import { assertClose, createBlob, createBox, createBoxWithHole, createRandom, toPoints } from "./shapes.js";

const PHOTO = [0, 0, 1000, 1000];

test("a figure of eight keeps both loops", () => {
  const repaired = repairGeometry([[toPoints(0, 0, 100, 100, 100, 0, 0, 100)]], PHOTO);
  assert.equal(computeArea(repaired), 5000);
});

test("a shape is clipped to the photo", () => {
  assert.deepEqual(getBounds(repairGeometry(createBox(-50, 900, 50, 1100), PHOTO)), [0, 900, 50, 1000]);
});

test("a valid shape is unchanged, for either winding", () => {
  const random = createRandom(3);
  for (let round = 0; round < 100; round++) {
    const shape = [[createBlob(random, [500, 500])[0][0], createBlob(random, [500, 500], 20)[0][0]]];
    assert.ok(isSameShape(repairGeometry(shape, PHOTO), shape));
    assert.ok(!containsPoint(repairGeometry(shape, PHOTO), [500, 500]));
  }
});

for (const [description, geometry, reason] of [
  ["nothing", [], /no area/],
  ["a line", [[toPoints(0, 0, 5, 5, 10, 10)]], /no area/],
  ["outside", createBox(2000, 0, 2100, 50), /outside the photo/],
  ["NaN", [[toPoints(0, 0, NaN, 5, 10, 10)]], /not a number/],
  ["a million vertices", [[Array(1e6).fill([1, 1])]], /more than 100,000 vertices/],
]) {
  test(`a shape that is ${description} is rejected with a reason`, () =>
    assert.throws(() => repairGeometry(geometry, PHOTO), reason));
}

test("subtracting a neighbour drops the sliver on its far side", () => {
  assert.deepEqual(
    getBounds(subtractNeighbours(createBox(0, 0, 100, 50), [createBox(80, -10, 99, 60)])),
    [0, 0, 80, 50],
  );
});

test("a redrawn line replaces the shorter arc, in either direction", () => {
  const bump = toPoints(20, 0, 20, -10, 60, -10, 60, 0);
  const corner = toPoints(80, 0, 90, 10, 100, 20);
  for (const orient of [(line) => line, (line) => line.toReversed()]) {
    const shape = createBoxWithHole([0, 0, 100, 100], [40, 40, 50, 50]);
    assert.equal(computeArea(replaceArc(shape, orient(bump))), 9900 + 400);
    assert.equal(computeArea(replaceArc(shape, orient(corner))), 9900 - 200);
  }
});

test("removing vertices removes a hole in the end, but never the object", () => {
  const removeNearestVertex = (geometry, point) => removeVertex(geometry, findNearestVertex(geometry, point));
  const shape = createBoxWithHole([0, 0, 100, 100], [40, 40, 50, 50]);
  assert.deepEqual(removeNearestVertex(removeNearestVertex(shape, [40, 40]), [40, 40]), createBox(0, 0, 100, 100));
  assert.throws(
    () => removeNearestVertex(removeNearestVertex(createBox(0, 0, 9, 9), [0, 0]), [0, 0]),
    /three vertices/,
  );
});

test("length and width are invariant to rotation", () => {
  for (const angle of [0, 0.4, 1.3]) {
    const rotated = Array.from({ length: 90 }, (_, n) => [100 * Math.cos(n / 14.32), 40 * Math.sin(n / 14.32)]).map(
      ([x, y]) => [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)],
    );
    const { length, width } = computeFeretDiameters([[rotated]]);
    assertClose(length, 200, 0.2);
    assertClose(width, 80, 0.2);
  }
});
