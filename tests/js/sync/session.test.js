import assert from "node:assert/strict";
import { test } from "node:test";
import { findConflicts, resolveConflict } from "../../../static/editor/store/conflicts.js";
import { flushOutbox } from "../../../static/editor/sync/sender.js";
import { Tab, createOutline } from "./fake-network.js";
import { assignClass, createFixture, getClasses } from "./fixture.js";

const isRequest = ({ kind }) => kind === "request";

test("edits show at once, and go out one at a time", async () => {
  const { network, me, other } = await createFixture();
  const events = [];
  me.store.on("change", (change) => events.push(change));
  assignClass(me, "a", 4);
  assignClass(me, "b", 5);
  await network.waitUntilIdle();
  assert.deepEqual(getClasses(me.store.objects), [4, 5, null]);
  assert.deepEqual([me.session.status.state, network.packets.length], ["saving", 1]);
  await network.deliverPackets();
  assert.deepEqual(getClasses(other.store.objects), [4, 5, null]);
  assert.deepEqual(events, [
    { ids: ["a"], local: true },
    { ids: ["b"], local: true },
  ]);
});

test("an edit whose response is lost is saved once", async () => {
  const { network, server, me } = await createFixture();
  assignClass(me, "a", 4);
  await network.deliverPackets(isRequest);
  me.browser.isOnline = false;
  await network.deliverPackets();
  assert.deepEqual([me.session.status.state, me.session.status.unsaved], ["offline", 1]);
  me.browser.isOnline = true;
  await network.advanceTime();
  assert.deepEqual([me.session.status.state, server.log.length], ["saved", 2]);
});

test("a missed event is fetched after the next heartbeat", async () => {
  const { network, me, other } = await createFixture();
  assignClass(other, "a", 4);
  await network.deliverPackets(({ tab }) => tab === other);
  network.packets = [];
  me.receiveEvent({ type: "heartbeat", revision: 2 });
  await network.advanceTime();
  assert.equal(me.store.objects.get("a").class, 4);
});

test("a silent socket is replaced, and what was missed is fetched", async () => {
  const { network, me, other } = await createFixture();
  assignClass(other, "a", 4);
  await network.deliverPackets(({ tab }) => tab === other);
  network.packets = [];
  me.fireTimers(Infinity);
  await network.advanceTime();
  assignClass(other, "b", 5);
  await network.deliverPackets();
  assert.deepEqual(getClasses(me.store.objects), [4, 5, null]);
});

test("edits wait for the account that made them", async () => {
  const { network, server, me } = await createFixture();
  assignClass(me, "a", 4);
  for (const user of [null, 2]) {
    me.browser.user = user;
    await network.advanceTime();
    assert.deepEqual([me.session.status.state, server.log.length], ["signed-out", 1]);
  }
  assert.equal((await network.openTab(me.browser)).session.status.unsaved, 0);
  me.browser.user = 1;
  await network.advanceTime();
  assert.equal(server.log[1].author.id, 1);
});

test("another page sends what a crashed tab left, in order", async () => {
  const { network, server, me } = await createFixture();
  me.browser.isOnline = false;
  for (const classId of [4, 5, 6]) assignClass(me, "a", classId);
  await network.deliverPackets();
  me.crash();
  me.browser.isOnline = true;
  const page = new Tab(network, me.browser);
  await page.runUntilSettled(flushOutbox(1, page.environment));
  assert.deepEqual(
    server.log.slice(1).map(({ changes }) => changes[0].class),
    [4, 5, 6],
  );
  assert.deepEqual(await me.browser.outbox.read(), []);
});

test("another tab's unsaved edit does not hide a change that this tab has missed", async () => {
  const { network, server, me, other } = await createFixture();
  const staleTab = await network.openTab(me.browser);
  other.store.commit("outline", [{ op: "update", object: "a", geometry: createOutline(8) }]);
  await network.deliverPackets(({ tab }) => tab !== staleTab);
  network.packets = [];
  assignClass(me, "a", 4);
  await network.waitUntilIdle();
  staleTab.receiveEvent({ type: "heartbeat", revision: 1 });
  await network.deliverPackets(({ kind }) => kind === "event");
  staleTab.store.commit("outline", [{ op: "update", object: "a", geometry: createOutline(9) }]);
  await network.advanceTime();
  assert.equal(server.objects.get("a").geometry, createOutline(8));
});

test("an edit rejected as locked survives a reload until it is resolved", async () => {
  const { network, server, me } = await createFixture();
  server.getErrorResponse = () => [423, { code: "locked", detail: "The photo is approved." }];
  assignClass(me, "a", 4);
  await network.deliverPackets();
  me.crash();
  server.getErrorResponse = () => undefined;
  const { store } = await network.openTab(me.browser);
  const [conflict] = findConflicts(store);
  assert.deepEqual([conflict.refusal.code, server.log.length], ["locked", 1]);
  resolveConflict(store, conflict);
  await network.deliverPackets();
  assert.equal(server.objects.get("a").class, 4);
});

test("an edit that repeatedly gets HTTP 500 is marked rejected, and the next is saved", async () => {
  const { network, server, me } = await createFixture();
  server.getErrorResponse = ({ changes }) => (changes[0].object === "a" ? [500] : undefined);
  assignClass(me, "a", 4);
  assignClass(me, "b", 5);
  for (let round = 0; round < 6; round++) await network.advanceTime();
  assert.deepEqual([findConflicts(me.store)[0].refusal.code, server.objects.get("b").class], ["failed", 5]);
});

test("an edit is retried for as long as the database is busy", async () => {
  const { network, server, me } = await createFixture();
  server.getErrorResponse = () => [503, { code: "busy", detail: "The database is busy." }];
  assignClass(me, "a", 4);
  for (let round = 0; round < 10; round++) await network.advanceTime();
  assert.deepEqual([me.session.status.unsaved, findConflicts(me.store).length], [1, 0]);
  server.getErrorResponse = () => undefined;
  await network.advanceTime();
  assert.deepEqual([me.session.status.state, server.objects.get("a").class], ["saved", 4]);
});

test("a page from a proxy is not treated as the server's response", async () => {
  const { network, server, me } = await createFixture();
  assignClass(me, "a", 4);
  for (const status of [200, 403, 404, 502]) {
    server.getErrorResponse = () => [status];
    await network.advanceTime();
    assert.deepEqual(me.session.status, { state: "offline", unsaved: 1, refused: 0, atRisk: false });
  }
});

test("if the browser cannot store edits, that shows, and they are still sent", async () => {
  const { network, me } = await createFixture();
  me.browser.outbox.write = () => Promise.reject(new Error("Quota exceeded"));
  assignClass(me, "a", 4);
  await network.waitUntilIdle();
  assert.equal(me.session.status.atRisk, true);
  await network.deliverPackets();
  assert.deepEqual(me.session.status, { state: "saved", unsaved: 0, refused: 0, atRisk: false });
});

test("waitUntilSaved() resolves with the revision, or rejects with the reason", async () => {
  const { me } = await createFixture();
  assignClass(me, "a", 4);
  assignClass(me, "b", 4);
  assert.equal(await me.runUntilSettled(me.session.waitUntilSaved()), 3);
  me.browser.isOnline = false;
  assignClass(me, "c", 4);
  await assert.rejects(me.runUntilSettled(me.session.waitUntilSaved()), /cannot be reached/);
});

test("a server restored from a backup is reloaded", async () => {
  const { network, server, me } = await createFixture();
  const backup = structuredClone({ objects: server.objects, log: server.log });
  assignClass(me, "a", 4);
  await network.deliverPackets();
  Object.assign(server, backup);
  await me.runUntilSettled(me.session.retry());
  assert.deepEqual([me.session.revision, me.store.objects.get("a").class], [1, null]);
});

test("a rejected edit does not end the no-access state, but a successful fetch does", async () => {
  const { network, server, me } = await createFixture();
  const states = [];
  server.handleRequest = async () => [404, { code: "not_found", detail: "You are not a member." }];
  await me.runUntilSettled(me.session.retry());
  me.session.on("status", ({ state }) => states.push(state));
  assignClass(me, "a", 5);
  await network.deliverPackets();
  assert.deepEqual([...new Set(states), me.session.status.refused], ["no-access", 1]);

  delete server.handleRequest;
  await network.advanceTime();
  assert.equal(me.session.status.state, "refused");
});
