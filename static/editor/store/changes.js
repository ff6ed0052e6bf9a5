/** Applies, inverts and rebases single changes. Mirrors the server's rules, for optimistic updates. */

/** @import { Change, Fields, PhotoObject } from "./types.js" */

const FIELDS = /** @type {const} */ (["class", "geometry", "named_by", "outline_touched", "confirmed"]);

/** @type {Omit<PhotoObject, "id" | "version" | "deleted">} */
const DEFAULT_FIELDS = {
  class: null,
  geometry: "",
  origin: "person",
  score: null,
  outline_touched: false,
  named_by: "",
  confirmed: false,
};

/**
 * @param {Fields} change
 * @returns {Fields}
 */
function getExplicitFields(change) {
  return Object.fromEntries(FIELDS.filter((name) => change[name] !== undefined).map((name) => [name, change[name]]));
}

/**
 * Returns the fields that `change` sets on `object`, including implied ones.
 * @param {PhotoObject | undefined} object
 * @param {Fields} change
 * @returns {Fields}
 */
function getEffectiveFields(object, change) {
  const setsClass = change.class !== undefined && (change.class ?? object?.class ?? null) !== null;
  return {
    ...(setsClass && { named_by: "person" }),
    ...(change.geometry !== undefined && { outline_touched: true }),
    ...getExplicitFields(change),
  };
}

/**
 * @param {PhotoObject | undefined} object
 * @param {Change} change
 * @returns {PhotoObject}
 */
export function applyChange(object, change) {
  // A change from another tab may be based on unseen versions, so the result must not claim them.
  const version = Math.min(change.version ?? 0, object?.version ?? 0) + 1;
  return {
    ...DEFAULT_FIELDS,
    ...object,
    ...getEffectiveFields(object, change),
    id: change.object,
    version,
    deleted: change.op === "delete",
  };
}

/**
 * Returns the inverse of `change`, without a version. `before` is the object before the change.
 * @param {PhotoObject | undefined} before
 * @param {Change} change
 * @returns {Change}
 */
export function invertChange(before, change) {
  const { object, op } = change;
  if (!before || op === "restore") return { op: "delete", object };
  if (op === "delete") return { op: "restore", object };
  const names = /** @type {(keyof Fields)[]} */ (Object.keys(getEffectiveFields(before, change)));
  return { op, object, ...Object.fromEntries(names.map((name) => [name, before[name]])) };
}

/**
 * Returns `change` rebased onto `current`, or null if it has become a no-op.
 * @param {PhotoObject | undefined} current
 * @param {Change} change
 * @returns {Change | null}
 */
export function rebaseChange(current, change) {
  const { object, op } = change;
  const fields = getExplicitFields(change);
  if (!current) return op === "create" ? { op, object, ...fields } : null;
  if (op === "delete") return current.deleted ? null : { op, object };
  if (current.deleted) return { op: "restore", object, ...fields };
  return Object.keys(fields).length ? { op: "update", object, ...fields } : null;
}

/**
 * Whether a subset of `changes` is valid alone: true for a bulk classification, false for a split.
 * @param {Change[]} changes
 */
export function isDivisible(changes) {
  return changes.every((change) => change.op === changes[0].op);
}
