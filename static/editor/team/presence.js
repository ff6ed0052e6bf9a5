import { Emitter } from "../store/emitter.js";

/** @import { Box, Point } from "../geometry/measure.js" */
/** @import { Timers } from "../sync/backoff.js" */
/** @import { PhotoSession } from "../sync/session.js" */

/** @typedef {{cursor: Point | null, view: Box | null, selection: string[]}} PeerState */
/**
 * Another tab on this photo.
 * @typedef {PeerState & {peer: string, user: {id: number, name: string}, missed: number}} Peer
 */

/** The server's limit on the selection ids in one message. */
export const MAX_SELECTION = 100;
const MAX_MISSED_HEARTBEATS = 2;

/**
 * Tracks the other tabs on this photo. The server only relays: each tab rebroadcasts its state on every heartbeat and
 * to every new peer, and removes peers that time out.
 *
 * Emits "people" when a peer joins or leaves, and "move" when its state changes.
 */
export class Presence extends Emitter {
  /** @type {Map<string, Peer>} */
  peers = new Map();
  /** @type {PeerState} */
  #state = { cursor: null, view: null, selection: [] };
  /** @type {Partial<PeerState> | undefined} */
  #unsent;
  #isThrottled = false;
  #session;
  #timers;

  /**
   * @param {Pick<PhotoSession, "on" | "send">} session
   * @param {Timers} timers
   */
  constructor(session, timers) {
    super();
    this.#session = session;
    this.#timers = timers;
    session.on("connected", () => this.#enqueueUpdate(this.#state));
    session.on("disconnected", () => this.#removePeers(() => true));
    session.on("left", ({ peer }) => this.#removePeers((other) => other.peer === peer));
    session.on("heartbeat", () => {
      this.#removePeers((peer) => ++peer.missed > MAX_MISSED_HEARTBEATS);
      this.#enqueueUpdate(this.#state);
    });
    session.on("presence", (event) => {
      const known = this.peers.get(event.peer);
      this.peers.set(event.peer, { cursor: null, view: null, selection: [], ...known, ...event, missed: 0 });
      if (!known) this.#enqueueUpdate(this.#state);
      this.emit(known ? "move" : "people");
    });
    this.#enqueueUpdate(this.#state);
  }

  /** @param {Partial<PeerState>} changed */
  updateState(changed) {
    Object.assign(this.#state, changed);
    if (this.peers.size) this.#enqueueUpdate(changed);
  }

  /** @param {Partial<PeerState>} fields */
  #enqueueUpdate(fields) {
    this.#unsent = { ...this.#unsent, ...fields };
    if (!this.#isThrottled) this.#flushUpdate();
  }

  #flushUpdate() {
    this.#isThrottled = this.#unsent !== undefined;
    if (!this.#isThrottled) return;
    this.#session.send({ type: "presence", ...this.#unsent });
    this.#unsent = undefined;
    // Traffic is quadratic in the peer count, so the interval is too, which keeps the server's load constant.
    this.#timers.setTimeout(() => this.#flushUpdate(), Math.min(Math.max(80, 2.5 * this.peers.size ** 2), 4000));
  }

  /** @param {(peer: Peer) => boolean} shouldRemove */
  #removePeers(shouldRemove) {
    const removed = [...this.peers.values()].filter(shouldRemove);
    for (const { peer } of removed) this.peers.delete(peer);
    if (removed.length) this.emit("people");
  }
}
