import assert from "node:assert/strict";
import { test } from "node:test";
import { Emitter } from "../../../static/editor/store/emitter.js";
import { Presence } from "../../../static/editor/team/presence.js";

function createPresence() {
  const [sent, timers] = [[], []];
  const session = Object.assign(new Emitter(), { send: (message) => sent.push(message) });
  const presence = new Presence(session, { setTimeout: (run) => timers.push(run) });
  const fireTimers = () => timers.splice(0).forEach((run) => run());
  const emitPeer = (peer) => session.emit("presence", { peer, user: { id: 2, name: "reviewer" } });
  fireTimers();
  sent.length = 0;
  return { presence, session, sent, fireTimers, emitPeer };
}

test("alone on a photo, moves are not sent; a newcomer is told the latest", () => {
  const { presence, sent, emitPeer } = createPresence();
  presence.updateState({ cursor: [1, 2], selection: ["a"] });
  assert.deepEqual(sent, []);
  emitPeer("tab");
  assert.deepEqual(sent, [{ type: "presence", cursor: [1, 2], view: null, selection: ["a"] }]);
});

test("quick moves are sent as one, the last", () => {
  const { presence, sent, fireTimers, emitPeer } = createPresence();
  emitPeer("tab");
  for (const x of [1, 2, 3]) presence.updateState({ cursor: [x, 0] });
  fireTimers();
  assert.deepEqual(sent.slice(1), [{ type: "presence", cursor: [3, 0] }]);
});

test("a peer that misses heartbeats is removed", () => {
  const { presence, session, emitPeer } = createPresence();
  emitPeer("silent");
  for (let beat = 0; beat < 4; beat++) {
    emitPeer("alive");
    session.emit("heartbeat");
  }
  assert.deepEqual([...presence.peers.keys()], ["alive"]);
});
