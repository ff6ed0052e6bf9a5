import { applyChange, invertChange } from "./changes.js";
import { Emitter } from "./emitter.js";
import { generateId } from "./ids.js";
import { EditQueue } from "./queue.js";
import { UndoStacks } from "./undo.js";

/** @import { Change, Draft, Edit, PhotoObject, SavedEdit } from "./types.js" */
/** @import { Step } from "./undo.js" */

/**
 * `skipped` counts the objects not reverted because of a later remote change.
 * @typedef {{action: string, ids: string[], skipped: number}} UndoResult
 */

/**
 * One photo's objects: the server's state, with the user's unsaved edits applied optimistically.
 *
 * Emits "change" with `{ids, local}`. An id that is no longer in `objects` was deleted.
 */
export class Store extends Emitter {
  /** @type {Map<string, PhotoObject>} the non-deleted objects, with unsaved edits applied */
  objects = new Map();
  /** @type {Map<string, PhotoObject>} the server's objects, with the tombstones seen so far */
  saved = new Map();
  queue = new EditQueue();
  #stacks = new UndoStacks();
  /** @type {WeakMap<PhotoObject, Change>} the latest unsaved change applied to each object */
  #lastChangeByObject = new WeakMap();
  /** @type {WeakSet<Change>} */
  #droppedChanges = new WeakSet();

  constructor() {
    super();
    this.queue.on("change", ({ added = [], saved = [], dropped = [], local = false }) => {
      for (const edit of dropped) for (const change of edit.changes) this.#droppedChanges.add(change);
      if (dropped.length) this.#stacks.removeObjects(getObjectIds(dropped));
      this.#recomputeObjects(getObjectIds([...added, ...saved, ...dropped]), local);
    });
  }

  get canUndo() {
    return this.#stacks.undo.length > 0;
  }

  get canRedo() {
    return this.#stacks.redo.length > 0;
  }

  /**
   * Returns object `id` with unsaved edits applied, even if it is deleted.
   * @param {string} id
   */
  findObject(id) {
    let object = this.saved.get(id);
    for (const change of this.queue.getChanges(id)) {
      if (!object && change.op !== "create") continue;
      object = applyChange(object, change);
      this.#lastChangeByObject.set(object, change);
    }
    return object;
  }

  /**
   * Applies one edit optimistically and enqueues it for saving.
   * @param {string} action the label in the history, such as "split"
   * @param {Draft[]} drafts one for each object
   * @param {"manual" | "bulk"} [kind] "bulk" if the action was on several objects, however few of them change
   * @returns {string[]} the ids of the objects, new ones included
   */
  commit(action, drafts, kind = drafts.length > 1 ? "bulk" : "manual") {
    const changes = drafts.flatMap((draft) => this.#toChange(draft) ?? []);
    const ids = changes.map(({ object }) => object);
    if (new Set(ids).size < ids.length) throw new Error("An edit can change each object only once.");
    if (changes.length) this.#stacks.redo = [];
    this.#enqueueEdit({ action, kind, changes }, this.#stacks.undo);
    return ids;
  }

  undo() {
    return this.#revertStep("undo", this.#stacks.undo, this.#stacks.redo);
  }

  redo() {
    return this.#revertStep("redo", this.#stacks.redo, this.#stacks.undo);
  }

  /**
   * Merges complete `objects` from the server, in any order: the higher version takes precedence.
   * @param {PhotoObject[]} objects
   */
  receiveObjects(objects) {
    const newer = objects.filter(({ id, version }) => version > (this.saved.get(id)?.version ?? 0));
    for (const object of newer) this.saved.set(object.id, object);
    const ids = newer.map(({ id }) => id);
    this.#recomputeObjects(ids, false);
  }

  /**
   * Applies the `changes` of a saved edit.
   * @param {NonNullable<SavedEdit["changes"]>} changes
   * @returns {boolean} false if a change's base version has not been received
   */
  receiveChanges(changes) {
    const applicable = changes.filter(
      (change) => "origin" in change || change.version <= (this.saved.get(change.id)?.version ?? 0) + 1,
    );
    this.receiveObjects(
      applicable.map((change) => /** @type {PhotoObject} */ ({ ...this.saved.get(change.id), ...change })),
    );
    return applicable.length === changes.length;
  }

  /**
   * Replaces all saved objects, for example after the server was restored from a backup.
   * @param {PhotoObject[]} objects
   */
  reset(objects) {
    const ids = new Set([...this.saved.keys(), ...objects.map(({ id }) => id)]);
    this.saved = new Map(objects.map((object) => [object.id, object]));
    this.#stacks.removeObjects(ids);
    this.#recomputeObjects(ids, false);
  }

  /**
   * @param {Draft} draft
   * @returns {Change | null}
   */
  #toChange({ base, ...draft }) {
    if (draft.op === "create") return { ...draft, object: draft.object ?? generateId() };
    const current = this.findObject(draft.object ?? "");
    if (!current) throw new Error(`There is no object ${draft.object} to ${draft.op}.`);
    if (draft.op === (current.deleted ? "delete" : "restore")) return null;
    // A change to a deleted object or a dropped base must conflict, so send a version below the current one.
    const lastChange = base && this.#lastChangeByObject.get(base);
    const isBaseInvalid =
      (current.deleted && draft.op === "update") || (lastChange && this.#droppedChanges.has(lastChange));
    const maxVersion = isBaseInvalid ? Math.max(current.version - 1, 1) : current.version;
    return { ...draft, object: current.id, version: Math.min(base?.version ?? maxVersion, maxVersion) };
  }

  /**
   * @param {Pick<Edit, "action" | "kind" | "reverts" | "changes">} content
   * @param {Step[]} stack the stack that receives the inverse
   */
  #enqueueEdit(content, stack, stepAction = content.action) {
    const [{ changes }, id] = [content, generateId()];
    if (!changes.length) return;
    const inverse = changes.map((change) => invertChange(this.findObject(change.object), change));
    this.#stacks.pushStep(stack, { id, action: stepAction, changes }, inverse);
    this.queue.add({ id, ...content });
  }

  /**
   * @param {"undo" | "redo"} action
   * @param {Step[]} from
   * @param {Step[]} to
   * @returns {UndoResult | null} null if the stack is empty
   */
  #revertStep(action, from, to) {
    const step = this.#stacks.popStep(from, (id) => this.findObject(id)?.version);
    if (!step) return null;
    const changes = step.changes.flatMap((change) => this.#toChange(change) ?? []);
    this.#enqueueEdit({ action, kind: action, reverts: step.id, changes }, to, step.action);
    return { action: step.action, ids: changes.map(({ object }) => object), skipped: step.skipped };
  }

  /**
   * @param {Iterable<string>} candidates
   * @param {boolean} local
   */
  #recomputeObjects(candidates, local) {
    const ids = [];
    for (const id of candidates) {
      const found = this.findObject(id);
      const object = found?.deleted ? undefined : found;
      if (!isShallowEqual(object, this.objects.get(id))) ids.push(id);
      if (object) this.objects.set(id, object);
      else this.objects.delete(id);
    }
    if (ids.length) this.emit("change", { ids, local });
  }
}

/** @param {Edit[]} edits */
export function getObjectIds(edits) {
  return new Set(edits.flatMap(({ changes }) => changes.map(({ object }) => object)));
}

/**
 * @param {Record<string, unknown> | undefined} a
 * @param {Record<string, unknown> | undefined} b
 */
function isShallowEqual(a, b) {
  return a && b ? Object.keys(a).every((name) => a[name] === b[name]) : a === b;
}
