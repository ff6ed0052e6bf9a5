import assert from "node:assert/strict";
import { test } from "node:test";
import { packGeometry } from "../../../static/editor/packing.js";
import { LatestRequest } from "../../../static/editor/tools/latest-request.js";
import { getShortcuts } from "../../../static/editor/ui/keys.js";
import { Coverage, computeSweepViewports } from "../../../static/editor/view/coverage.js";
import { Scene } from "../../../static/editor/view/scene.js";
import { createBox, createBoxWithHole, createRandom } from "./shapes.js";

const createEntry = (id, geometry) => [
  id,
  { id, geometry: packGeometry(geometry), class: null, origin: "model", score: 0.9 },
];

test("a click finds the smallest object under it, not one around a hole, and nothing hidden", () => {
  const objects = new Map([
    createEntry("ring", createBoxWithHole([0, 0, 99, 99], [60, 60, 90, 90])),
    createEntry("dot", createBox(9, 9, 20, 20)),
  ]);
  const scene = new Scene();
  scene.update(objects, objects.keys());
  assert.deepEqual(
    [
      [15, 15],
      [40, 40],
      [75, 75],
    ].map((point) => scene.hitTest(point)?.id),
    ["dot", "ring", undefined],
  );
  assert.equal(scene.hitTest([102, 50], 5).id, "ring");
  scene.filter.minScore = 0.95;
  assert.equal(scene.hitTest([15, 15]), undefined);
});

test("the index follows any run of additions, moves and deletions", () => {
  const [random, scene, objects] = [createRandom(4), new Scene(), new Map()];
  for (let round = 0; round < 200; round++) {
    const ids = Array.from({ length: 1 + random() * 30 }, () => `${Math.floor(random() * 150)}`);
    for (const id of ids) {
      const [x, y] = [random() * 900, random() * 900];
      if (random() < 0.3) objects.delete(id);
      else objects.set(...createEntry(id, createBox(x, y, x + 30, y + 30)));
    }
    scene.update(objects, ids);
    assert.deepEqual(new Map(scene.queryVisible([0, 0, 1000, 1000]).map((it) => [it.id, it.object])), objects);
    assert.equal(scene.queryVisible([0, 0, 1000, 1000]).length, objects.size);
  }
});

test("a sweep sees the whole photo, whatever the size of the screen", () => {
  const random = createRandom(5);
  for (let round = 0; round < 30; round++) {
    const photo = [0, 0, 500 + random() * 9000, 500 + random() * 7000];
    const coverage = new Coverage(photo);
    for (const viewport of computeSweepViewports(photo, [600 + random() * 4000, 400 + random() * 3000]))
      coverage.markSeen(viewport);
    assert.equal(new Coverage(photo, `${coverage}`).seenFraction, 1);
  }
});

test("shortcuts work on Russian and French keyboards", () => {
  assert.ok(getShortcuts({ key: "я", code: "KeyZ", ctrlKey: true }).includes("mod+z"));
  assert.ok(getShortcuts({ key: "&", code: "Digit1" }).includes("1"));
  assert.deepEqual(getShortcuts({ key: "a", code: "KeyQ" }), ["a"]);
  assert.deepEqual(getShortcuts({ key: "?", code: "Slash", shiftKey: true }), ["?"]);
});

test("a late result of an older request does not replace the newer one", async () => {
  const latest = new LatestRequest(() => {});
  let resolveOld;
  const old = latest.run(() => new Promise((resolve) => (resolveOld = resolve)));
  await latest.run(async () => "new");
  resolveOld("old");
  await old;
  assert.equal(await latest.waitForResult(), "new");
});
