/** Unsaved edits in IndexedDB, shared by all of this browser's tabs. */

import { openDB } from "../../vendor/idb/index.js";

/** @import { Edit } from "../store/types.js" */

/** @typedef {{user: number, photo: number, photoName: string}} Owner */
/** @typedef {Edit & Owner} StoredEdit */

export class Outbox {
  /** @type {ReturnType<typeof openDB> | undefined} */
  #opening;
  #name;

  constructor(name = "grainmark") {
    this.#name = name;
  }

  /**
   * Returns the unsaved edits of all accounts.
   * @returns {Promise<StoredEdit[]>}
   */
  async read() {
    return (await this.#openDatabase()).getAll("edits");
  }

  /**
   * Returns the `ids` that were dropped in any tab.
   * @param {string[]} ids
   */
  async findDropped(ids) {
    const { store } = (await this.#openDatabase()).transaction("dropped");
    const counts = await Promise.all(ids.map((id) => store.count(id)));
    return ids.filter((_, index) => counts[index]);
  }

  /**
   * Writes `changes` in one transaction.
   * @param {{put?: StoredEdit[], saved?: string[], dropped?: string[]}} changes
   */
  async write({ put = [], saved = [], dropped = [] }) {
    const transaction = (await this.#openDatabase()).transaction(
      dropped.length ? ["edits", "dropped"] : ["edits"],
      "readwrite",
    );
    const edits = transaction.objectStore("edits");
    const requests = [
      ...put.map((edit) => edits.put(edit)),
      ...[...saved, ...dropped].map((id) => edits.delete(id)),
      ...dropped.map((id) => transaction.objectStore("dropped").put(Date.now(), id)),
    ];
    // Commit explicitly: auto-commit waits for a callback in the page, which may have unloaded.
    transaction.commit();
    await Promise.all([...requests, transaction.done]);
  }

  #openDatabase() {
    this.#opening ??= openDB(this.#name, 1, {
      upgrade(database) {
        database.createObjectStore("edits", { keyPath: "id" });
        database.createObjectStore("dropped");
      },
      terminated: () => (this.#opening = undefined),
    });
    return this.#opening;
  }
}
