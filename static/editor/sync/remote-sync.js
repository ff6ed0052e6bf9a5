import { Emitter } from "../store/emitter.js";
import { Backoff } from "./backoff.js";

/** @import { Store } from "../store/store.js" */
/** @import { SavedEdit } from "../store/types.js" */
/** @import { PhotoApi, Reply } from "./api.js" */
/** @import { Timers } from "./backoff.js" */

/**
 * Syncs the store with the server's edit log. Events may be late, duplicated or lost; gaps are fetched.
 *
 * Emits "reply" with the Reply to each fetch, and "revision" when the store has reached a new one.
 */
export class RemoteSync extends Emitter {
  /** The store has every edit up to this one. */
  revision = 0;
  #latestKnownRevision = 0;
  #mustFetch = false;
  #needsTombstones = false;
  #isClosed = false;
  /** @type {Set<number>} revisions received out of order */
  #outOfOrderRevisions = new Set();
  /** @type {Promise<void> | undefined} */
  #fetching;
  #store;
  #api;
  #backoff;

  /** @param {{store: Store, api: PhotoApi, timers: Timers}} dependencies */
  constructor({ store, api, timers }) {
    super();
    this.#store = store;
    this.#api = api;
    this.#backoff = new Backoff(timers, () => this.fetchUpdates());
  }

  get isBehind() {
    return this.#mustFetch || this.#latestKnownRevision > this.revision;
  }

  /** Fetches every object. */
  async loadAll() {
    const reply = await this.#api.getObjects();
    if (reply.outcome === "ok") {
      this.#store.reset(reply.body.objects);
      this.#outOfOrderRevisions.clear();
      this.revision = this.#latestKnownRevision = reply.body.revision;
    }
    return reply;
  }

  /** @param {SavedEdit} edit */
  receiveEdit({ edit, revision, changes }) {
    const isComplete = changes !== null && this.#store.receiveChanges(changes);
    if (isComplete) {
      this.#store.queue.markSaved(edit);
      if (revision > this.revision) this.#outOfOrderRevisions.add(revision);
    }
    this.noteRevision(revision);
    if (changes === null && revision > this.revision) this.fetchUpdates();
  }

  /**
   * Records that the server is at `revision`. A gap is fetched after a delay, since most close without a request.
   * @param {number} revision
   */
  noteRevision(revision) {
    this.#latestKnownRevision = Math.max(this.#latestKnownRevision, revision);
    this.#advanceTo(this.revision);
  }

  /** Fetches the changes since `revision`, even if no gap is known. */
  fetchUpdates() {
    this.#mustFetch = true;
    this.#fetching ??= this.#fetchChanges();
    return this.#fetching;
  }

  /** Fetches the objects that were deleted before this page loaded, too. */
  fetchTombstones() {
    this.#needsTombstones = true;
    return this.fetchUpdates();
  }

  close() {
    this.#isClosed = true;
    this.#backoff.reset();
  }

  async #fetchChanges() {
    /** @type {Reply} */
    let reply;
    do {
      this.#mustFetch = false;
      const since = this.#needsTombstones ? 0 : this.revision;
      reply = await this.#api.getObjects(since);
      if (reply.outcome === "ok" && reply.body.revision < since) reply = await this.loadAll();
      if (reply.outcome === "ok") this.#store.receiveObjects(reply.body.objects);
      else this.#mustFetch = true;
      if (reply.outcome === "ok" && since === 0) this.#needsTombstones = false;
      this.emit("reply", reply);
      this.#advanceTo(reply.outcome === "ok" ? reply.body.revision : 0);
    } while (reply.outcome === "ok" && this.#mustFetch);
    this.#fetching = undefined;
  }

  /** @param {number} target */
  #advanceTo(target) {
    const before = this.revision;
    this.revision = Math.max(before, target);
    while (this.#outOfOrderRevisions.has(this.revision + 1)) this.revision += 1;
    for (const revision of this.#outOfOrderRevisions)
      if (revision <= this.revision) this.#outOfOrderRevisions.delete(revision);
    // Progress resets the backoff: under concurrent edits there is always a gap, but each closes quickly.
    if (this.revision > before || !this.isBehind) this.#backoff.reset();
    if (this.isBehind && !this.#isClosed) this.#backoff.schedule();
    if (this.revision > before) this.emit("revision", this.revision);
  }
}
