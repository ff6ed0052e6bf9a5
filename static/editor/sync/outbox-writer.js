import { Emitter } from "../store/emitter.js";

/** @import { EditQueue } from "../store/queue.js" */
/** @import { Edit } from "../store/types.js" */
/** @import { Outbox, Owner } from "./outbox.js" */

/** Persists a queue in the outbox. Edits are still sent if that fails. Emits "change" after each write. */
export class OutboxWriter extends Emitter {
  /** @type {Set<string>} the ids of edits that exist only in memory */
  unpersistedIds = new Set();
  hasFailed = false;
  /** @type {Map<string, {edit: Edit, operation: "put" | "saved" | "dropped"}>} */
  #pendingWrites = new Map();
  #writing = Promise.resolve();
  #queue;
  #outbox;
  #owner;

  /**
   * @param {EditQueue} queue
   * @param {Outbox} outbox
   * @param {Owner} owner
   */
  constructor(queue, outbox, owner) {
    super();
    this.#queue = queue;
    this.#outbox = outbox;
    this.#owner = owner;
    queue.on("change", ({ added = [], rejected = [], saved = [], dropped = [], local }) => {
      for (const edit of local ? added : []) this.unpersistedIds.add(edit.id);
      for (const edit of [...saved, ...dropped]) this.unpersistedIds.delete(edit.id);
      this.#scheduleWrite([...(local ? added : []), ...rejected], "put");
      this.#scheduleWrite(saved, "saved");
      this.#scheduleWrite(dropped, "dropped");
    });
  }

  /** Resolves when all pending outbox writes have completed or failed. */
  async waitUntilPersisted() {
    await Promise.resolve();
    await this.#writing;
  }

  /** Imports the outbox edits of other pages, and removes the edits that they dropped. */
  async load() {
    const { user, photo } = this.#owner;
    const stored = await this.#outbox.read().catch(() => []);
    const edits = stored.filter((edit) => edit.user === user && edit.photo === photo);
    const dropped = await this.#findDropped([...edits, ...this.#queue.edits.values()]);
    this.#queue.importEdits(edits);
    this.#queue.dropEdits(dropped, { local: false });
  }

  /**
   * Removes `edit` or its dependencies from the queue if another tab dropped them.
   * @param {Edit} edit
   */
  async removeIfDropped(edit) {
    const dropped = await this.#findDropped([edit]);
    if (dropped.length) this.#queue.dropEdits(dropped, { local: false });
  }

  /** @param {Edit[]} edits */
  #findDropped(edits) {
    const ids = new Set(edits.flatMap(({ id, after }) => [id, ...after]));
    return this.#outbox.findDropped([...ids]).catch(() => []);
  }

  /**
   * Batches writes per microtask into one transaction, so dropping an edit and storing its replacement is atomic.
   * @param {Edit[]} edits
   * @param {"put" | "saved" | "dropped"} operation
   */
  #scheduleWrite(edits, operation) {
    for (const edit of edits) this.#pendingWrites.set(edit.id, { edit, operation });
    if (edits.length) queueMicrotask(() => this.#pendingWrites.size && (this.#writing = this.#flushWrites()));
  }

  async #flushWrites() {
    const pending = [...this.#pendingWrites.values()];
    this.#pendingWrites.clear();
    const filterByOperation = (/** @type {string} */ expected) =>
      pending.filter(({ operation }) => operation === expected).map(({ edit }) => edit);
    const put = filterByOperation("put").map((edit) => ({ ...edit, ...this.#owner }));
    const [saved, dropped] = [filterByOperation("saved"), filterByOperation("dropped")].map((edits) =>
      edits.map(({ id }) => id),
    );
    try {
      await this.#outbox.write({ put, saved, dropped });
      for (const { id } of put) this.unpersistedIds.delete(id);
      if (!this.unpersistedIds.size) this.hasFailed = false;
    } catch {
      this.hasFailed = true;
      // Retry with the next write: an edit must not be stored without its dependencies.
      for (const item of pending)
        if (!this.#pendingWrites.has(item.edit.id)) this.#pendingWrites.set(item.edit.id, item);
    }
    this.emit("change");
  }
}
