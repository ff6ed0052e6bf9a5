/** Groups rejected edits into conflicts, and resolves them. */

import { isDivisible, rebaseChange } from "./changes.js";
import { addSplitClass, computeFinalClasses, getPieceChanges } from "./splits.js";
import { getObjectIds } from "./store.js";

/** @import { Store } from "./store.js" */
/** @import { Edit, PhotoObject, Rejection } from "./types.js" */

/**
 * @typedef {object} ConflictingObject
 * @property {string} id
 * @property {PhotoObject} mine the result of "Keep mine"
 * @property {PhotoObject} theirs
 * @property {PhotoObject[]} pieces the objects created by local splits of this object
 */

/**
 * Rejected edits and the edits that they block, connected by shared objects.
 * @typedef {object} Conflict
 * @property {Edit[]} edits oldest first
 * @property {Rejection} refusal the rejection of the oldest edit
 * @property {ConflictingObject[]} conflicting the objects with a concurrent remote change
 */

/**
 * @param {Store} store
 * @returns {Conflict[]}
 */
export function findConflicts(store) {
  const blocked = store.queue.getBlocked();
  /** @type {Map<string, Set<Edit>>} */
  const groupsByObject = new Map();
  for (const edit of blocked) {
    const [group = new Set(), ...others] = new Set(
      edit.changes.flatMap(({ object }) => groupsByObject.get(object) ?? []),
    );
    const joining = [...others.flatMap((other) => [...other]), edit];
    for (const member of joining) group.add(member);
    for (const id of getObjectIds(joining)) groupsByObject.set(id, group);
  }
  return [...new Set(groupsByObject.values())].map((group) => {
    const edits = blocked.filter((edit) => group.has(edit));
    return {
      edits,
      refusal: /** @type {Rejection} */ (edits[0].refusal),
      conflicting: findConflictingObjects(store, edits),
    };
  });
}

/**
 * Rebases the edits of `conflict` onto the current objects and commits them again.
 * @param {Store} store
 * @param {Conflict} conflict as displayed to the user
 * @param {{theirs?: string[], discard?: Edit[]}} [choice] object ids that keep the server's version, and edits to drop
 * @returns {boolean} false, without any change, if `conflict` is stale
 */
export function resolveConflict(store, conflict, { theirs = [], discard = [] } = {}) {
  if (!findConflicts(store).some((current) => getConflictKey(current) === getConflictKey(conflict))) return false;
  const ids = conflict.edits.map(({ id }) => id);
  store.queue.dropEdits(ids, { local: true });
  const discardedIds = new Set(theirs);
  const conflictingIds = new Set(conflict.conflicting.map(({ id }) => id));
  for (const edit of conflict.edits) {
    if (discard.includes(edit)) continue;
    const kept = edit.changes.filter(({ object }) => !discardedIds.has(object));
    if (kept.length === edit.changes.length || isDivisible(edit.changes)) {
      const changes = kept
        .map((change) =>
          conflictingIds.has(change.object) ? addSplitClass(edit, change, (id) => store.findObject(id)) : change,
        )
        .flatMap((change) => rebaseChange(store.findObject(change.object), change) ?? []);
      store.commit(edit.action, changes, edit.kind === "manual" ? "manual" : "bulk");
    } else {
      for (const { object } of kept) discardedIds.add(object);
    }
  }
  return true;
}

/**
 * Returns a key that identifies a conflict by its edit ids and remote versions.
 * @param {Conflict} conflict
 */
export function getConflictKey({ edits, conflicting }) {
  return [...edits.map(({ id }) => id), ...conflicting.map(({ id, theirs }) => `${id}@${theirs.version}`)].join();
}

/**
 * @param {Store} store
 * @param {Edit[]} edits
 * @returns {ConflictingObject[]}
 */
function findConflictingObjects(store, edits) {
  const reportedIds = new Set(edits.flatMap(({ refusal }) => refusal?.objects ?? []));
  /** @type {Map<string, number>} */
  const oldestBaseVersions = new Map();
  for (const { object, version = 0 } of edits.flatMap(({ changes }) => changes)) {
    oldestBaseVersions.set(object, Math.min(version, oldestBaseVersions.get(object) ?? version));
  }
  const classes = computeFinalClasses(edits, store.saved);
  return [...oldestBaseVersions].flatMap(([id, baseVersion]) => {
    const [mine, theirs] = [store.findObject(id), store.saved.get(id)];
    if (!mine || !theirs || !(theirs.version > baseVersion || reportedIds.has(id))) return [];
    const pieceIds = new Set(edits.flatMap((edit) => getPieceChanges(edit, id)).map(({ object }) => object));
    const pieces = [...pieceIds].flatMap((pieceId) => store.objects.get(pieceId) ?? []);
    return [{ id, mine: { ...mine, class: classes.get(id) ?? null }, theirs, pieces }];
  });
}
