import assert from "node:assert/strict";
import { test } from "node:test";
import { ActiveClock, IDLE_MS } from "../../../static/editor/review/active-time.js";

function createClock(...inputs) {
  const clock = new ActiveClock();
  for (const input of inputs) input === "away" ? clock.pause() : clock.recordInput(input);
  return clock;
}

test("the time between inputs counts, and the time before the first does not", () => {
  assert.equal(createClock(5000, 6000, 16_000).takeSeconds(), 11);
});

test("none of a long pause counts", () => {
  assert.equal(createClock(0, 2000, 2001 + IDLE_MS, 3001 + IDLE_MS).takeSeconds(), 3);
});

test("time in another window does not count, however short", () => {
  assert.equal(createClock(0, 1000, "away", 4000, 5000).takeSeconds(), 2);
});

test("a second is returned once, and fractions carry over", () => {
  const clock = createClock(0, 1600);
  assert.equal(clock.takeSeconds(), 1);
  clock.recordInput(2100);
  assert.deepEqual([clock.takeSeconds(), clock.takeSeconds()], [1, 0]);
});
