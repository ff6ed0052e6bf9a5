import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { buildIconSprite } from "../../scripts/icons.js";

const getSymbolIds = (sprite) => sprite.match(/(?<=<symbol id=")[^"]+/g);

test("the sprite has every icon that the sources name", () => {
  const vendored = getSymbolIds(readFileSync("static/vendor/lucide/sprite.svg", "utf8"));
  const missing = getSymbolIds(buildIconSprite()).filter((name) => !vendored.includes(name));
  assert.deepEqual(missing, [], `Run \`npm run vendor\` to add ${missing.join(", ")}.`);
});

test("the sprite has the icon that each of its aliases points to", () => {
  const sprite = readFileSync("static/vendor/lucide/sprite.svg", "utf8");
  const missingTargets = sprite.match(/(?<=<use href="#)[^"]+/g).filter((name) => !getSymbolIds(sprite).includes(name));
  assert.deepEqual(missingTargets, []);
});
