import { Emitter } from "./emitter.js";

/** @import { Change, Edit, Rejection } from "./types.js" */

/**
 * One photo's unsaved edits, oldest first.
 *
 * Emits "change" with `{added, rejected, saved, dropped}`, each an optional list of edits, and `local` if this page
 * made the change.
 */
export class EditQueue extends Emitter {
  /** @type {Map<string, Edit>} */
  edits = new Map();
  /** @type {Map<string, Map<string, Change>>} by object, then by edit */
  #changes = new Map();
  /** @type {Set<string>} */
  #knownIds = new Set();
  #lastOrder = 0;

  /**
   * Returns the unsaved changes to `objectId`, oldest first.
   * @param {string} objectId
   */
  getChanges(objectId) {
    return this.#changes.get(objectId)?.values() ?? [];
  }

  /**
   * @param {Pick<Edit, "id" | "action" | "kind" | "reverts" | "changes">} content
   */
  add(content) {
    const { changes } = content;
    const after = new Set(changes.flatMap(({ object }) => [...(this.#changes.get(object)?.keys() ?? [])].slice(-1)));
    const edit = { ...content, after: [...after], order: Math.max(Date.now(), this.#lastOrder + 1) };
    this.#insertEdit(edit);
    this.emit("change", { added: [edit], local: true });
  }

  /**
   * Adds `edits` created by another page. That page may also send them: the server deduplicates by id.
   * @param {Edit[]} edits
   */
  importEdits(edits) {
    const added = edits.filter(({ id }) => !this.#knownIds.has(id)).sort((a, b) => a.order - b.order);
    for (const edit of added) this.#insertEdit(edit);
    if (added.length) this.emit("change", { added });
  }

  /** @param {string} id */
  markSaved(id) {
    const saved = this.#removeEdits([id]);
    if (saved.length) this.emit("change", { saved });
  }

  /**
   * @param {string} id
   * @param {Rejection} refusal
   */
  markRejected(id, refusal) {
    const edit = this.edits.get(id);
    if (!edit) return;
    edit.refusal = refusal;
    this.emit("change", { rejected: [edit] });
  }

  /**
   * Discards the edits in `ids`. Dependent edits become conflicts, since their versions could match by coincidence.
   * @param {string[]} ids
   * @param {{local: boolean}} options whether this page initiated it
   */
  dropEdits(ids, { local }) {
    const dropped = this.#removeEdits(ids);
    const droppedIds = new Set(ids);
    const rejected = [...this.edits.values()].filter((edit) => edit.after.some((id) => droppedIds.has(id)));
    for (const edit of rejected) {
      const objects = edit.changes.map(({ object }) => object);
      edit.refusal = { code: "conflict", detail: "It builds on a change that was given up in another tab.", objects };
      edit.after = edit.after.filter((id) => !droppedIds.has(id));
    }
    if (dropped.length || rejected.length) this.emit("change", { dropped, rejected, local });
  }

  /** Returns the oldest edit that is not blocked. */
  peekSendable() {
    for (const [edit, isBlocked] of this.#iterateEdits()) if (!isBlocked) return edit;
    return undefined;
  }

  /** Returns the rejected edits, and the later edits that they block. */
  getBlocked() {
    return [...this.#iterateEdits()].filter(([, isBlocked]) => isBlocked).map(([edit]) => edit);
  }

  /** @returns {Generator<[Edit, boolean]>} */
  *#iterateEdits() {
    const blockedObjectIds = new Set();
    for (const edit of this.edits.values()) {
      const isBlocked =
        Boolean(edit.refusal) ||
        (blockedObjectIds.size > 0 && edit.changes.some(({ object }) => blockedObjectIds.has(object)));
      if (isBlocked) for (const { object } of edit.changes) blockedObjectIds.add(object);
      yield [edit, isBlocked];
    }
  }

  /** @param {Edit} edit */
  #insertEdit(edit) {
    this.edits.set(edit.id, edit);
    this.#knownIds.add(edit.id);
    this.#lastOrder = Math.max(this.#lastOrder, edit.order);
    for (const change of edit.changes) {
      this.#changes.set(change.object, (this.#changes.get(change.object) ?? new Map()).set(edit.id, change));
    }
  }

  /** @param {string[]} ids */
  #removeEdits(ids) {
    const edits = ids.flatMap((id) => this.edits.get(id) ?? []);
    for (const edit of edits) {
      this.edits.delete(edit.id);
      for (const { object } of edit.changes) {
        const changes = this.#changes.get(object);
        changes?.delete(edit.id);
        if (!changes?.size) this.#changes.delete(object);
      }
    }
    return edits;
  }
}
