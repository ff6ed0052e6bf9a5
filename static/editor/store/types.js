/**
 * An object as the server sends it, with packed geometry. Treated as immutable.
 * @typedef {object} PhotoObject
 * @property {string} id
 * @property {number} version
 * @property {number | null} class
 * @property {string} geometry
 * @property {"model" | "import" | "person"} origin
 * @property {number | null} score
 * @property {boolean} outline_touched
 * @property {"" | "person" | "rest" | "suggestion" | "model" | "import"} named_by
 * @property {boolean} confirmed
 * @property {boolean} deleted
 */

/** @typedef {Partial<Pick<PhotoObject, "class" | "geometry" | "named_by" | "outline_touched" | "confirmed">>} Fields */
/** @typedef {"manual" | "bulk" | "undo" | "redo"} EditKind Only a manual edit of one object clears a flag. */
/** @typedef {"create" | "update" | "delete" | "restore"} Op */

/**
 * A change requested by a tool. A create may omit `object`. A gesture passes `base`, the object at its start, so that a
 * concurrent remote change causes a conflict instead of being overwritten.
 * @typedef {Fields & {op: Op, object?: string, base?: PhotoObject}} Draft
 */

/** @typedef {Fields & {op: Op, object: string, version?: number}} Change */

/**
 * The server's reason for rejecting an edit. `objects` lists the ids known to conflict, and `held` the ids that require
 * individual review.
 * @typedef {{code: string, detail: string, objects?: string[], held?: string[]}} Rejection
 */

/**
 * An edit that is not saved yet.
 * @typedef {object} Edit
 * @property {string} id
 * @property {string} action
 * @property {EditKind} [kind] absent in an edit that an older version left unsent
 * @property {string} [reverts] the id of the edit that an undo or a redo reverts
 * @property {Change[]} changes
 * @property {number} order a monotonic sort key, even if the system clock is set back
 * @property {string[]} after the ids of the unsaved edits that this one depends on
 * @property {Rejection} [refusal]
 */

/**
 * A saved edit from the server. `changes` is null if there are too many to broadcast.
 * @typedef {object} SavedEdit
 * @property {string} edit
 * @property {number} revision
 * @property {string} action
 * @property {{id: number, name: string} | null} author
 * @property {(Partial<PhotoObject> & {id: string, version: number})[] | null} changes
 */

export {};
