import assert from "node:assert/strict";
import { test } from "node:test";
import { findConflicts, resolveConflict } from "../../../static/editor/store/conflicts.js";
import { createOutline } from "../sync/fake-network.js";
import { assignClass, createFixture, getClasses } from "../sync/fixture.js";

/** Runs `mine` offline, so that `theirs` reaches the server first. */
async function createConflict(mine, theirs = (other) => assignClass(other, "a", 6)) {
  const fixture = await createFixture();
  fixture.me.browser.isOnline = false;
  mine(fixture.me);
  theirs(fixture.other);
  await fixture.network.deliverPackets();
  fixture.me.browser.isOnline = true;
  await fixture.network.advanceTime();
  const resolveFirstConflict = async (choice) => {
    resolveConflict(fixture.me.store, findConflicts(fixture.me.store)[0], choice);
    await fixture.network.deliverPackets();
  };
  return { ...fixture, resolveFirstConflict, conflict: findConflicts(fixture.me.store)[0] };
}

test("a conflict blocks later edits to that object only", async () => {
  const { server, me, conflict } = await createConflict((me) =>
    [
      ["a", 4],
      ["a", 5],
      ["b", 5],
    ].forEach((edit) => assignClass(me, ...edit)),
  );
  assert.deepEqual(getClasses(server.objects), [6, 5, null]);
  assert.deepEqual(me.session.status, { state: "refused", unsaved: 2, refused: 2, atRisk: false });
  assert.deepEqual(
    conflict.conflicting.map(({ mine, theirs }) => [mine.class, theirs.class]),
    [[5, 6]],
  );
});

test("keeping mine saves it, and undo then brings theirs back", async () => {
  const { network, server, me, resolveFirstConflict } = await createConflict((me) => assignClass(me, "a", 5));
  await resolveFirstConflict();
  assert.equal(server.objects.get("a").class, 5);
  me.store.undo();
  await network.deliverPackets();
  assert.equal(server.objects.get("a").class, 6);
});

test("keeping theirs for one object still saves the rest of a bulk edit", async () => {
  const { server, resolveFirstConflict } = await createConflict((me) => assignClass(me, "abc", 5));
  await resolveFirstConflict({ theirs: ["a"] });
  assert.deepEqual(getClasses(server.objects), [6, 5, 5]);
});

test("keeping theirs discards both halves of a split", async () => {
  const { server, me, resolveFirstConflict } = await createConflict((me) => {
    const halves = [
      { op: "update", object: "a", geometry: createOutline(8) },
      { op: "create", object: "half", geometry: createOutline(9) },
    ];
    me.store.commit("split", halves);
    assignClass(me, ["half", "b"], 5);
  });
  await resolveFirstConflict({ theirs: ["a"] });
  assert.deepEqual([server.objects.size, me.store.objects.size, ...getClasses(server.objects)], [3, 3, 6, 5, null]);
});

test("keeping mine brings back an object that they deleted", async () => {
  const deleteObject = ({ store }) => store.commit("delete", [{ op: "delete", object: "a" }]);
  const { other, resolveFirstConflict } = await createConflict((me) => assignClass(me, "a", 5), deleteObject);
  await resolveFirstConflict();
  assert.equal(other.store.objects.get("a").class, 5);
});

test("a conflict with a deletion still shows both versions after a reload", async () => {
  const deleteObject = ({ store }) => store.commit("delete", [{ op: "delete", object: "a" }]);
  const { network, me } = await createConflict((me) => assignClass(me, "a", 5), deleteObject);
  me.crash();
  const [{ conflicting }] = findConflicts((await network.openTab(me.browser)).store);
  assert.deepEqual(
    conflicting.map(({ mine, theirs }) => [mine.class, theirs.deleted]),
    [[5, true]],
  );
});

test("a resolution is ignored if their version changed after it was shown", async () => {
  const { network, me, other, conflict } = await createConflict((me) => assignClass(me, "a", 5));
  assignClass(other, "a", 7);
  await network.deliverPackets();
  assert.equal(resolveConflict(me.store, conflict), false);
});

test("a change that arrives during a gesture becomes a conflict", async () => {
  const { network, me, other } = await createFixture();
  const base = me.store.objects.get("a");
  other.store.commit("outline", [{ op: "update", object: "a", geometry: createOutline(8) }]);
  await network.deliverPackets();
  me.store.commit("outline", [{ op: "update", object: "a", base, geometry: createOutline(9) }]);
  await network.deliverPackets();
  assert.equal(findConflicts(me.store)[0].conflicting[0].theirs.geometry, createOutline(8));
});

test("a gesture that began on a discarded local change overwrites nothing", async () => {
  const { network, server, me, resolveFirstConflict } = await createConflict((me) => assignClass(me, "a", 5));
  const base = me.store.objects.get("a"); // version 2, like theirs
  await resolveFirstConflict({ theirs: ["a"] });
  me.store.commit("outline", [{ op: "update", object: "a", base, geometry: createOutline(9) }]);
  await network.deliverPackets();
  assert.deepEqual([server.objects.get("a").version, me.session.status.state], [2, "refused"]);
});

test("an edit that depends on one discarded in another tab overwrites nothing", async () => {
  const { network, server, me, other } = await createFixture();
  me.browser.isOnline = false;
  assignClass(me, "a", 4);
  assignClass(other, "a", 6);
  await network.deliverPackets();
  me.browser.isOnline = true;
  const second = await network.openTab(me.browser);
  resolveConflict(second.store, findConflicts(second.store)[0], { theirs: ["a"] });
  assignClass(me, "a", 5); // depends on version 2, which is now theirs
  await network.advanceTime();
  assert.equal(server.objects.get("a").class, 6);
  assert.equal(findConflicts(me.store)[0].conflicting.length, 1);
});

const HALVES = [
  { op: "update", object: "a", geometry: createOutline(8) },
  { op: "create", object: "half", geometry: createOutline(9) },
];

for (const classId of [5, null]) {
  test(`keeping my split gives both halves class ${classId}, as shown, also after a reload`, async () => {
    const { network, server, me, other } = await createFixture();
    assignClass(me, "a", classId);
    await network.deliverPackets();
    me.browser.isOnline = false;
    me.store.commit("split", [HALVES[0], { ...HALVES[1], ...(classId && { class: classId, named_by: "rest" }) }]);
    assignClass(other, "a", 6);
    await network.deliverPackets();
    me.crash();
    me.browser.isOnline = true;
    const { store } = await network.openTab(me.browser);
    await network.advanceTime();

    const [conflict] = findConflicts(store);
    const [{ mine, theirs, pieces }] = conflict.conflicting;
    assert.deepEqual([mine.class, pieces.map((piece) => piece.class), theirs.class], [classId, [classId], 6]);
    resolveConflict(store, conflict);
    await network.deliverPackets();
    assert.deepEqual([server.objects.get("a").class, server.objects.get("half").class], [classId, classId]);
  });
}

test("a class that I gave one half after the split is shown and kept", async () => {
  const { server, conflict, resolveFirstConflict } = await createConflict((me) => {
    me.store.commit("split", HALVES);
    assignClass(me, ["half"], 4);
  });
  const [{ mine, pieces }] = conflict.conflicting;
  assert.deepEqual([mine.class, pieces[0].class], [null, 4]);
  await resolveFirstConflict();
  assert.deepEqual([server.objects.get("a").class, server.objects.get("half").class], [null, 4]);
});

test("keeping my redone split gives both halves the same class", async () => {
  const { server, resolveFirstConflict } = await createConflict(({ store }) => {
    store.commit("split", HALVES);
    store.undo();
    store.redo();
  });
  await resolveFirstConflict();
  assert.deepEqual([server.objects.get("a").class, server.objects.get("half").class], [null, null]);
});

test("keeping my outline keeps their class, as shown", async () => {
  const { server, conflict, resolveFirstConflict } = await createConflict(({ store }) =>
    store.commit("outline", [HALVES[0]]),
  );
  assert.equal(conflict.conflicting[0].mine.class, 6);
  await resolveFirstConflict();
  assert.deepEqual([server.objects.get("a").class, server.objects.get("a").geometry], [6, createOutline(8)]);
});
