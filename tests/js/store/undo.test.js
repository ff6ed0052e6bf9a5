import assert from "node:assert/strict";
import { test } from "node:test";
import { createOutline } from "../sync/fake-network.js";
import { assignClass, createFixture, getClasses } from "../sync/fixture.js";

const splitObject = ({ store }) =>
  store.commit("split", [
    { op: "update", object: "a", geometry: createOutline(10) },
    { op: "create", object: "half", geometry: createOutline(11) },
  ]);

test("undo and redo walk through every kind of change", async () => {
  const { network, server, me } = await createFixture();
  const takeSnapshot = () => [...server.objects.values()].filter((o) => !o.deleted).map((o) => ({ ...o, version: 0 }));
  const states = [takeSnapshot()];
  for (const step of [
    () => assignClass(me, "ab", 5),
    () => splitObject(me),
    () => me.store.commit("delete", [{ op: "delete", object: "a" }]),
  ]) {
    step();
    await network.deliverPackets();
    states.push(takeSnapshot());
  }
  for (const [direction, index] of [
    ["undo", 2],
    ["undo", 1],
    ["undo", 0],
    ["redo", 1],
    ["redo", 2],
    ["redo", 3],
  ]) {
    me.store[direction]();
    await network.deliverPackets();
    assert.deepEqual(takeSnapshot(), states[index]);
  }
  assert.equal(me.store.redo(), null);
});

test("someone else's edit cannot be undone", async () => {
  const { network, me, other } = await createFixture();
  assignClass(other, "a", 5);
  await network.deliverPackets();
  assert.equal(me.store.canUndo, false);
});

test("undo leaves alone the objects that someone else changed later", async () => {
  const { network, server, me, other } = await createFixture();
  assignClass(me, "abc", 5);
  await network.deliverPackets();
  assignClass(other, "b", 6);
  await network.deliverPackets();
  assert.deepEqual(me.store.undo(), { action: "name", ids: ["a", "c"], skipped: 1 });
  await network.deliverPackets();
  assert.deepEqual(getClasses(server.objects), [null, 6, null]);
});

test("undo stops at someone else's change between two of one's own", async () => {
  const { network, server, me, other } = await createFixture();
  for (const [tab, classId] of [
    [me, 4],
    [other, 5],
    [me, 6],
  ]) {
    assignClass(tab, "a", classId);
    await network.deliverPackets();
  }
  me.store.undo();
  assert.equal(me.store.undo().skipped, 1);
  await network.deliverPackets();
  assert.equal(server.objects.get("a").class, 5);
});

test("a split is undone whole or not at all", async () => {
  const { network, me, other } = await createFixture();
  splitObject(me);
  await network.deliverPackets();
  assignClass(other, ["half"], 6);
  await network.deliverPackets();
  assert.deepEqual(me.store.undo(), { action: "split", ids: [], skipped: 2 });
  assert.equal(me.store.objects.get("a").geometry, createOutline(10));
});

test("a new edit empties the redo stack", async () => {
  const { me } = await createFixture();
  assignClass(me, "a", 5);
  me.store.undo();
  assignClass(me, "b", 5);
  assert.equal(me.store.canRedo, false);
});
