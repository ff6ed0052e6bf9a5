/** A seeded simulation of several users on one photo over an unreliable network. */

import assert from "node:assert/strict";
import { mock } from "node:test";
import { findConflicts, resolveConflict } from "../../../static/editor/store/conflicts.js";
import { flushOutbox } from "../../../static/editor/sync/sender.js";
import { FakeNetwork, Tab, createOutline } from "./fake-network.js";

const getVisibleFields = (object) =>
  object && { class: object.class, geometry: object.geometry, deleted: object.deleted };

export class Simulation {
  /** Every created edit, with its author and each object as displayed just before it. */
  createdEdits = new Map();
  /** The ids of edits discarded or replaced by a conflict resolution. */
  resolvedEditIds = new Set();
  counts = { conflicts: 0, undos: 0, crashes: 0 };
  #outlineCount = 0;

  constructor({ server, photo, users, classes, seed }) {
    Object.assign(this, { users, classes, seed, network: new FakeNetwork(server, photo) });
    this.browsers = users.map((user) => Object.assign(this.network.createBrowser(user), { owner: user }));
  }

  /** Runs `steps` random actions, restores the network, and returns the open tabs once they converge. */
  async run(steps) {
    let time = 0;
    const clock = mock.method(Date, "now", () => ++time);
    for (const browser of [...this.browsers, this.browsers[0]]) await this.#openTab(browser);
    const actions = [
      [22, (tab) => this.#makeRandomEdit(tab)],
      [44, () => this.#processRandomPacket()],
      [6, (tab) => tab.runUntilSettled(Promise.resolve())],
      [5, (tab) => (this.counts.undos += tab.store[this.#pickRandom(["undo", "undo", "redo"])]() ? 1 : 0)],
      [4, (tab) => this.#resolveRandomConflict(tab)],
      [7, (tab) => tab.fireTimers(this.#pickRandom([10_000, 10_000, Infinity]))],
      [3, (tab) => tab.receiveEvent({ type: "heartbeat", revision: this.network.revision })],
      [3, ({ browser }) => (browser.isOnline = this.#nextRandom() < 0.6)],
      [
        2,
        ({ browser }) =>
          (browser.user = this.#pickRandom([browser.owner, browser.owner, null, this.#pickRandom(this.users)])),
      ],
      [2, (tab) => this.#crashTab(tab)],
      [2, (tab) => (tab.gestureBase = this.#pickRandom([...tab.store.objects.values()]))],
    ].flatMap(([weight, action]) => Array(weight).fill(action));
    for (let step = 0; step < steps; step++) {
      await this.#pickRandom(actions)(this.#pickRandom(this.#tabs));
      await this.network.waitUntilIdle();
    }
    await this.#runUntilConverged();
    clock.mock.restore();
    return this.#tabs;
  }

  /** @param log the server's edit log, as `{edit, author: {id}, changes: [{id, version, …fields}]}` in order */
  verify(log, serverObjects) {
    const replayed = new Map();
    for (const { edit, author, changes } of log) {
      assert.equal(author.id, this.createdEdits.get(edit).author, "an edit is saved under the account that made it");
      for (const change of changes) {
        const before = replayed.get(change.id);
        assert.equal(change.version, (before?.version ?? 0) + 1);
        assert.deepEqual(
          this.createdEdits.get(edit).seen.get(change.id),
          getVisibleFields(before),
          "no change is overwritten unseen",
        );
        replayed.set(change.id, { ...before, ...change });
      }
    }
    const saved = new Set(log.map(({ edit }) => edit));
    assert.equal(saved.size, log.length, "no edit is saved twice");
    for (const id of this.createdEdits.keys())
      assert.ok(saved.has(id) || this.resolvedEditIds.has(id), "no edit is lost");

    const live = new Map(serverObjects.map((object) => [object.id, object]));
    assert.deepEqual(new Map([...replayed].filter(([, object]) => !object.deleted)), live);
    for (const { store, session } of this.#tabs) {
      assert.deepEqual(store.objects, live);
      assert.deepEqual([session.status.state, session.revision], ["saved", log.length]);
    }
  }

  get #tabs() {
    return [...this.network.tabs].filter((tab) => tab.session);
  }

  #nextRandom() {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return this.seed / 2 ** 32;
  }

  #pickRandom(items) {
    return items[Math.floor(this.#nextRandom() * items.length)];
  }

  async #openTab(browser) {
    Object.assign(browser, { isOnline: true, user: browser.owner });
    const tab = await this.network.openTab(browser);
    const { store } = tab;
    const add = store.queue.add.bind(store.queue);
    store.queue.add = ({ action, changes, ...content }) => {
      const seen = new Map(changes.map(({ object }) => [object, getVisibleFields(store.findObject(object))]));
      if (action === "drag") seen.set(tab.gestureBase.id, getVisibleFields(tab.gestureBase));
      add({ ...content, action: action === "drag" ? "outline" : action, changes });
      this.createdEdits.set([...store.queue.edits.keys()].at(-1), { author: browser.owner, seen });
    };
  }

  #makeRandomEdit(tab) {
    const { store, gestureBase } = tab;
    const ids = [...store.objects.keys()];
    const [object, geometry, name] = [
      this.#pickRandom(ids),
      createOutline(this.#outlineCount++),
      this.#pickRandom(this.classes),
    ];
    const create = { op: "create", geometry: createOutline(this.#outlineCount++) };
    if (gestureBase && store.findObject(gestureBase.id)) {
      store.commit("drag", [{ op: "update", object: gestureBase.id, base: gestureBase, geometry }]);
    } else if (ids.length < 4) {
      store.commit("draw", [create]);
    } else {
      const subset = ids.filter(() => this.#nextRandom() < 0.5);
      const [action, ...drafts] = this.#pickRandom([
        ["outline", { op: "update", object, geometry }],
        ["outline", { op: "update", object, geometry }],
        ["name", { op: "update", object, class: name }],
        ["name", ...subset.map((id) => ({ op: "update", object: id, class: name }))],
        ["delete", { op: "delete", object }],
        ["split", { op: "update", object, geometry }, create],
      ]);
      store.commit(action, drafts);
    }
    tab.gestureBase = undefined;
  }

  async #processRandomPacket() {
    const packet = this.#pickRandom(this.network.packets);
    if (!packet) return;
    const roll = this.#nextRandom();
    if (roll < 0.1 && packet.kind !== "handshake") this.network.packets.push({ ...packet });
    await this.network.processPacket(packet, roll > 0.88 ? "lose" : "deliver");
  }

  #resolveRandomConflict({ store }) {
    const conflict = this.#pickRandom(findConflicts(store));
    if (!conflict) return;
    assert.equal(conflict.refusal.code, "conflict", conflict.refusal.detail);
    const theirs = conflict.conflicting.filter(() => this.#nextRandom() < 0.5).map(({ id }) => id);
    assert.ok(resolveConflict(store, conflict, { theirs }));
    for (const { id } of conflict.edits) this.resolvedEditIds.add(id);
    this.counts.conflicts += 1;
  }

  /** Crashes and reopens `tab`. Half of the time, another page starts flushing the outbox first. */
  async #crashTab(tab) {
    tab.crash();
    this.counts.crashes += 1;
    if (this.#nextRandom() < 0.5) {
      const page = new Tab(this.network, tab.browser);
      flushOutbox(tab.browser.owner, page.environment);
      await this.network.waitUntilIdle();
    }
    await this.#openTab(tab.browser);
  }

  async #runUntilConverged() {
    for (const browser of this.browsers) Object.assign(browser, { isOnline: true, user: browser.owner });
    for (let round = 0, stableRounds = 0; stableRounds < 2; round++) {
      assert.ok(round < 200, "the clients converge");
      await this.network.advanceTime();
      this.network.broadcast({ type: "heartbeat", revision: this.network.revision });
      await this.network.advanceTime();
      stableRounds = this.#tabs.every(({ session }) => session.status.state === "saved") ? stableRounds + 1 : 0;
      this.#resolveRandomConflict(this.#pickRandom(this.#tabs));
    }
  }
}
