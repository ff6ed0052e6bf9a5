import { Emitter } from "../store/emitter.js";
import { EditQueue } from "../store/queue.js";
import { PhotoApi } from "./api.js";
import { Backoff } from "./backoff.js";
import { OutboxWriter } from "./outbox-writer.js";

/** @import { Edit } from "../store/types.js" */
/** @import { Timers } from "./backoff.js" */
/** @import { Environment } from "./session.js" */

/** After this many HTTP 500 responses, an edit is marked rejected so that it stops blocking the queue. */
const MAX_SERVER_ERRORS = 6;

/**
 * Sends a queue's edits sequentially, retrying each until the server accepts or rejects it.
 *
 * Emits "reply" with each Reply, before the queue is updated.
 */
export class Sender extends Emitter {
  /** @type {Promise<void> | undefined} */
  #sending;
  #isClosed = false;
  /** @type {WeakMap<Edit, number>} */
  #serverErrors = new WeakMap();
  #queue;
  #outboxWriter;
  #api;
  #backoff;

  /** @param {{queue: EditQueue, outboxWriter: OutboxWriter, api: PhotoApi, timers: Timers}} dependencies */
  constructor({ queue, outboxWriter, api, timers }) {
    super();
    this.#queue = queue;
    this.#outboxWriter = outboxWriter;
    this.#api = api;
    this.#backoff = new Backoff(timers, () => this.sendQueued());
  }

  /** Sends the queued edits. Resolves when none is sendable or a retry is scheduled. */
  sendQueued() {
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  close() {
    this.#isClosed = true;
    this.#backoff.reset();
  }

  async #sendAll() {
    await Promise.resolve(); // let the caller finish its synchronous changes to the queue
    for (let edit; !this.#isClosed && (edit = this.#queue.peekSendable());) {
      await this.#outboxWriter.removeIfDropped(edit);
      if (edit !== this.#queue.peekSendable()) continue;
      if (!(await this.#sendEdit(edit))) {
        if (!this.#isClosed) this.#backoff.schedule();
        break;
      }
      this.#backoff.reset();
    }
    this.#sending = undefined;
  }

  /**
   * @param {Edit} edit
   * @returns {Promise<boolean>} false if the request must be retried
   */
  async #sendEdit(edit) {
    const reply = await this.#api.postEdit(edit);
    this.emit("reply", reply);
    if (reply.status === 500) this.#serverErrors.set(edit, (this.#serverErrors.get(edit) ?? 0) + 1);
    if (reply.outcome === "ok") {
      this.#queue.markSaved(edit.id);
    } else if (reply.outcome === "refused") {
      const { code, detail, held } = reply.body;
      this.#queue.markRejected(edit.id, { code, detail, held });
    } else if (this.#serverErrors.get(edit) === MAX_SERVER_ERRORS) {
      this.#queue.markRejected(edit.id, {
        code: "failed",
        detail: "The server failed each time it tried to save this.",
      });
    } else {
      return false;
    }
    return true;
  }
}

/**
 * Makes one attempt to send the outbox edits of `user`, without loading their photos.
 * @param {number} user
 * @param {Environment} environment
 * @param {number} [openPhotoId] skipped, since this page's session sends its edits
 */
export async function flushOutbox(user, { http, outbox, timers }, openPhotoId) {
  const edits = (await outbox.read()).filter((edit) => edit.user === user && edit.photo !== openPhotoId);
  for (const [photo, photoName] of new Map(edits.map((edit) => [edit.photo, edit.photoName]))) {
    const queue = new EditQueue();
    const outboxWriter = new OutboxWriter(queue, outbox, { user, photo, photoName });
    const sender = new Sender({ queue, outboxWriter, api: new PhotoApi(http, photo, user), timers });
    await outboxWriter.load();
    await sender.sendQueued();
    sender.close();
    await outboxWriter.waitUntilPersisted();
  }
}
