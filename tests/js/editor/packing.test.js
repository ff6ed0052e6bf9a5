import assert from "node:assert/strict";
import { test } from "node:test";
import { packGeometry, unpackGeometry } from "../../../static/editor/packing.js";
import { createBlob, createRandom } from "./shapes.js";

test("packing gives the text that labeling/packing.py gives", () => {
  const geometry = JSON.parse(
    "[[[[0,0],[9000,0.0625],[8999.5,7000],[0,7000]],[[10,10],[20,10],[15,20.25]]],[[[1,1],[2,1],[2,2]]]]",
  );
  assert.equal(packGeometry(geometry), "??_gxGAN}vyEnfxG?,_I_I_I?~CgI;_@_@_@??_@");
  assert.deepEqual(unpackGeometry(packGeometry(geometry)), geometry);
});

test("any outline on the grid survives packing", () => {
  const random = createRandom(1);
  for (let round = 0; round < 200; round++) {
    const geometry = createBlob(random, [100 + random() * 60000, 100 + random() * 60000]);
    assert.deepEqual(unpackGeometry(packGeometry(geometry)), geometry);
  }
});
