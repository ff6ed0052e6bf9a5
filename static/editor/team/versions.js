// Renders the local and the remote version of a conflicting object.
import { createElement } from "../../app/dom.js";
import { computeArea, getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { createClassSwatch } from "../ui/controls.js";
import { formatArea } from "../units.js";
import { getCropBox, renderCrop } from "./crop.js";

/** @import { Editor } from "../editor.js" */
/** @import { ConflictingObject } from "../store/conflicts.js" */
/** @import { PhotoObject } from "../store/types.js" */
/** @import { Painter } from "../view/painter.js" */

/** @typedef {"mine" | "theirs"} Side */

const COLOURS = { mine: "#5eead4", theirs: "#fb923c" };

/** @param {ConflictingObject} conflicting */
export function getConflictBox({ mine, theirs, pieces }) {
  return getBounds([mine, theirs, ...pieces].flatMap(({ geometry }) => unpackGeometry(geometry)));
}

/** @type {(conflicting: ConflictingObject, side: Side) => PhotoObject[]} */
const getSideObjects = ({ mine, theirs, pieces }, side) => (side === "mine" ? [mine, ...pieces] : [theirs]);

/** @type {(painter: Painter, conflicting: ConflictingObject, side: Side) => void} */
export function drawVersion(painter, conflicting, side) {
  for (const { geometry, deleted } of getSideObjects(conflicting, side)) {
    painter.drawShape(unpackGeometry(geometry), {
      stroke: COLOURS[side],
      width: deleted ? 1 : 2,
      cased: true,
      dashed: deleted,
    });
  }
}

/**
 * @param {Editor} editor
 * @param {ConflictingObject} conflicting
 * @param {Side} side
 * @param {Node} caption
 */
export function createVersionFigure(editor, conflicting, side, caption) {
  const object = conflicting[side];
  const box = getCropBox(getConflictBox(conflicting));
  const objects = side === "mine" ? editor.store.objects : editor.store.saved;
  const canvas = renderCrop(editor.photo, box, (painter) => {
    // The neighbours show what a split or a merge did.
    for (const { id } of editor.scene.queryAll(box)) {
      const neighbour = objects.get(id);
      if (neighbour && !neighbour.deleted && id !== object.id)
        painter.drawShape(unpackGeometry(neighbour.geometry), { stroke: "#ffffffb0" });
    }
    drawVersion(painter, conflicting, side);
  });

  const details = getSideObjects(conflicting, side).flatMap((each) => describeObject(editor, each));
  return createElement(
    "figure",
    { class: `version ${side}` },
    createElement("figcaption", {}, caption),
    canvas,
    ...details,
  );
}

/** @type {(editor: Editor, object: PhotoObject) => HTMLElement[]} */
function describeObject(editor, object) {
  if (object.deleted) return [createElement("div", {}, "Deleted")];
  const labelClass = editor.getClass(object.class);
  const size = formatArea(computeArea(unpackGeometry(object.geometry)), editor.photo.mm_per_pixel);
  return [
    createElement("div", {}, createClassSwatch(labelClass), " ", labelClass?.name ?? "Unnamed"),
    createElement("small", {}, object.confirmed ? `${size} · confirmed` : size),
  ];
}

/**
 * Returns a warning for each quarantine class that choosing `side` for all of `objects` would remove.
 * @type {(editor: Editor, objects: ConflictingObject[], side: Side) => HTMLElement[]}
 */
export function createQuarantineWarnings(editor, objects, side) {
  /** @type {(conflicting: ConflictingObject, side: Side) => (number | null)[]} */
  const getClassIds = (conflicting, side) =>
    getSideObjects(conflicting, side).flatMap((object) => (object.deleted ? [] : [object.class]));
  const removedIds = objects.flatMap((conflicting) =>
    getClassIds(conflicting, side === "mine" ? "theirs" : "mine").filter(
      (id) => !getClassIds(conflicting, side).includes(id),
    ),
  );
  return [...Map.groupBy(removedIds, (id) => editor.getClass(id))].flatMap(([labelClass, { length }]) => {
    if (!labelClass?.quarantine) return [];
    const scope = objects.length > 1 ? ` from ${length} of the ${objects.length}` : "";
    const text = `Keeping ${side === "mine" ? "yours" : "theirs"} removes the quarantine class “${labelClass.name}”${scope}.`;
    return [createElement("p", { class: "notice danger" }, text)];
  });
}
