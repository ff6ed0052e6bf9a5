import assert from "node:assert/strict";
import { test } from "node:test";
import { intersectShapes, unionShapes } from "../../../static/editor/geometry/clipping.js";
import { mergeShapes, splitByLine, splitByPoints } from "../../../static/editor/geometry/cutting.js";
import { computeArea, containsPoint, getBounds } from "../../../static/editor/geometry/measure.js";
import { assertClose, createBlob, createBox, createBoxWithHole, createRandom, toPoints } from "./shapes.js";

const countHoles = (geometry) => geometry.flat().length - geometry.length;

test("any cut through the middle gives two pieces that share nothing, lose nothing and merge back", () => {
  const random = createRandom(2);
  for (let round = 0; round < 150; round++) {
    const original = createBlob(random, [500, 500]);
    const [angle, bend] = [random() * Math.PI, random() - 0.5];
    const getEndpoint = (angleOffset) => [
      500 + 90 * Math.cos(angle + angleOffset),
      500 + 90 * Math.sin(angle + angleOffset),
    ];
    const pieces = splitByLine(original, [getEndpoint(0), [500, 500], getEndpoint(Math.PI + bend)]);
    assert.deepEqual(
      pieces.map((piece) => piece.length),
      [1, 1],
    );
    const rounding = 120 / 16; // One step of the grid, all along the cut.
    assertClose(computeArea(pieces[0]) + computeArea(pieces[1]), computeArea(original), rounding);
    assertClose(computeArea(intersectShapes(...pieces)), 0, rounding);
    const merged = mergeShapes(pieces);
    assert.deepEqual([merged.length, countHoles(merged)], [1, 0]);
    assertClose(computeArea(merged), computeArea(original), 0.003 * computeArea(original));
  }
});

test("a line that stops inside cuts nothing", () => {
  assert.equal(splitByLine(createBox(0, 0, 100, 100), toPoints(50, -5, 50, 60)).length, 1);
});

test("a cut keeps holes, and gives an uncut part to the nearer piece", () => {
  const original = [...createBoxWithHole([0, 0, 100, 100], [10, 10, 20, 20]), ...createBox(110, 0, 120, 10)];
  const [left, right] = splitByLine(original, toPoints(60, -5, 60, 105));
  assert.deepEqual([left.length, countHoles(left), right.length], [1, 1, 2]);
  assertClose(computeArea(left) + computeArea(right), computeArea(original), 0.1);
});

test("a line between two parts separates them", () => {
  const pieces = splitByLine([...createBox(0, 0, 20, 20), ...createBox(40, 0, 50, 10)], toPoints(30, -5, 30, 25));
  assert.deepEqual(pieces.map(computeArea), [400, 100]);
});

test("without masks, clicked grains are parted halfway between the clicks", () => {
  const pieces = splitByPoints(createBox(0, 0, 100, 40), toPoints(20, 20, 60, 20), [null, null]);
  assert.deepEqual(pieces.map(getBounds), [
    [40, 0, 100, 40],
    [0, 0, 40, 40],
  ]);
});

test("clicked grains follow their masks, and a third grain that nobody clicked is kept", () => {
  const masks = [createBox(-5, -5, 30, 45), createBox(32, 0, 70, 40)];
  const pieces = splitByPoints(createBox(0, 0, 120, 40), toPoints(5, 20, 40, 20), masks);
  assert.deepEqual(pieces.slice(1).map(getBounds), [
    [32, 0, 70, 40],
    [0, 0, 30, 40],
  ]);
  assert.ok(containsPoint(pieces[0], [95, 20]));
});

test("merging bridges a hairline gap and keeps a hole beside it", () => {
  const merged = mergeShapes([createBoxWithHole([0, 0, 50, 50], [46, 20, 48, 22]), createBox(51, 0, 100, 50)]);
  assert.deepEqual([merged.length, countHoles(merged)], [1, 1]);
  assertClose(computeArea(merged), 5000 - 4, 2);
});

test("merging things that lie apart gives one object in parts", () => {
  const pieces = [createBox(0, 0, 50, 50), createBox(80, 0, 100, 50)];
  assert.deepEqual(mergeShapes(pieces), unionShapes(...pieces));
});
