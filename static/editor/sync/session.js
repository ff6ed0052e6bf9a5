import { Emitter } from "../store/emitter.js";
import { Store, getObjectIds } from "../store/store.js";
import { PhotoApi } from "./api.js";
import { OutboxWriter } from "./outbox-writer.js";
import { RemoteSync } from "./remote-sync.js";
import { Sender } from "./sender.js";
import { LiveSocket } from "./socket.js";

/** @import { Http, Reply } from "./api.js" */
/** @import { Timers } from "./backoff.js" */
/** @import { Outbox, Owner } from "./outbox.js" */

/**
 * @typedef {object} Status
 * @property {"saved" | "saving" | "offline" | "signed-out" | "no-access" | "refused"} state
 * @property {number} unsaved the number of edits not on the server
 * @property {number} refused the number of those that are rejected or blocked
 * @property {boolean} atRisk whether some exist only in memory, because an outbox write failed
 */

/**
 * The browser APIs that a session depends on.
 * @typedef {{http: Http, outbox: Outbox, timers: Timers, openSocket: (path: string) => WebSocket}} Environment
 */

/**
 * One user's editing session on one photo.
 *
 * Emits each socket event under its type, "status" with a Status, "revision" with a number, and "connected" and
 * "disconnected" for the socket.
 */
export class PhotoSession extends Emitter {
  store = new Store();
  /** @type {Status} */
  status = { state: "saved", unsaved: 0, refused: 0, atRisk: false };
  /** @type {"offline" | "signed-out" | "no-access" | undefined} */
  #errorState;
  #outboxWriter;
  #sender;
  #remoteSync;
  #socket;

  /**
   * @param {Owner} owner
   * @param {Environment} environment
   */
  constructor(owner, { http, outbox, timers, openSocket }) {
    super();
    const { store } = this;
    const api = new PhotoApi(http, owner.photo, owner.user);
    this.#outboxWriter = new OutboxWriter(store.queue, outbox, owner);
    this.#sender = new Sender({ queue: store.queue, outboxWriter: this.#outboxWriter, api, timers });
    this.#remoteSync = new RemoteSync({ store, api, timers });
    this.#socket = new LiveSocket(() => openSocket(`/ws/photos/${owner.photo}/`), timers);
  }

  /** The latest revision that the store has completely. */
  get revision() {
    return this.#remoteSync.revision;
  }

  /** Whether unloading the page now would lose an edit. */
  get hasUnpersisted() {
    return this.#outboxWriter.unpersistedIds.size > 0;
  }

  async open() {
    const reply = await this.#remoteSync.loadAll();
    if (reply.outcome !== "ok") throw new Error(reply.body?.detail ?? "The server cannot be reached.");
    this.#addListeners();
    await this.#outboxWriter.load();
    this.#socket.connect();
  }

  /** @param {object} message relayed to the other clients on this photo */
  send(message) {
    this.#socket.send(message);
  }

  /** Resolves when all pending outbox writes have completed or failed. */
  waitUntilPersisted() {
    return this.#outboxWriter.waitUntilPersisted();
  }

  /**
   * Resolves with the displayed revision once all edits are saved. Rejects with the reason if they cannot be.
   * @returns {Promise<number>}
   */
  async waitUntilSaved() {
    await this.#sender.sendQueued();
    if (this.#remoteSync.isBehind) await this.#remoteSync.fetchUpdates();
    const { state, unsaved } = this.status;
    if (state === "saving") return this.waitUntilSaved();
    if (state === "signed-out") throw new Error("Log in again first, so that your changes can be saved.");
    if (state === "refused") throw new Error("Some of your changes were not saved. Decide about them first.");
    if (unsaved || this.#remoteSync.isBehind) throw new Error("The server cannot be reached. Your changes are kept.");
    return this.revision;
  }

  /** Reconnects, resends and refetches immediately, for example after a login or a network outage. */
  async retry() {
    this.#socket.connect();
    await this.#outboxWriter.load();
    await Promise.all([this.#sender.sendQueued(), this.#remoteSync.fetchUpdates()]);
  }

  close() {
    for (const component of [this.#socket, this.#sender, this.#remoteSync]) component.close();
  }

  #addListeners() {
    this.store.queue.on("change", ({ added = [] }) => {
      if ([...getObjectIds(added)].some((id) => !this.store.findObject(id))) this.#remoteSync.fetchTombstones();
      this.#sender.sendQueued();
      this.#updateStatus();
    });
    this.#outboxWriter.on("change", () => this.#updateStatus());
    this.#sender.on("reply", (/** @type {Reply} */ { outcome, body }) => {
      if (outcome === "ok") this.#remoteSync.receiveEdit(body);
      if (body?.code === "conflict") {
        this.store.receiveObjects(body.objects);
        this.#remoteSync.noteRevision(body.revision);
      }
      // A rejected edit does not prove that access is restored.
      if (outcome === "refused" && this.#errorState === "no-access") return;
      this.#updateStatus({ errorState: outcome === "offline" || outcome === "signed-out" ? outcome : undefined });
    });
    this.#remoteSync.on("reply", (/** @type {Reply} */ { outcome }) => {
      // Another account may have read access, so only a saved edit proves that the author is logged in again.
      if (this.#errorState === "signed-out" && outcome === "ok" && this.store.queue.peekSendable())
        return void this.#sender.sendQueued();
      this.#updateStatus({ errorState: outcome === "ok" ? undefined : outcome === "refused" ? "no-access" : outcome });
    });
    this.#remoteSync.on("revision", (revision) => this.emit("revision", revision));
    this.#socket.on("open", () => {
      if (this.#errorState) this.retry();
      this.emit("connected");
    });
    this.#socket.on("close", () => {
      // The response gives the cause, and acts as polling behind a proxy that blocks WebSockets.
      this.#remoteSync.fetchUpdates();
      this.emit("disconnected");
    });
    this.#socket.on("message", (event) => {
      if (event.type === "edit") this.#remoteSync.receiveEdit(event);
      if (event.type === "heartbeat") {
        this.#remoteSync.noteRevision(event.revision);
        if (this.#errorState) this.retry();
        else this.#outboxWriter.load();
      }
      this.emit(event.type, event);
    });
  }

  #updateStatus({ errorState } = { errorState: this.#errorState }) {
    this.#errorState = errorState;
    const { queue } = this.store;
    const unsaved = queue.edits.size;
    const refused = queue.getBlocked().length;
    const state = errorState ?? (unsaved > refused ? "saving" : refused ? "refused" : "saved");
    const status = { state, unsaved, refused, atRisk: this.#outboxWriter.hasFailed && this.hasUnpersisted };
    if (JSON.stringify(status) === JSON.stringify(this.status)) return;
    this.status = /** @type {Status} */ (status);
    this.emit("status", status);
  }
}
