// The selection's class, measurements and actions.
import { createElement, formatCount } from "../../app/dom.js";
import { computeFeretDiameters } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { formatArea, formatLength } from "../units.js";
import { createClassSwatch } from "./controls.js";

/** @import { Editor } from "../editor.js" */
/** @import { Shape } from "../view/scene.js" */

export const ORIGINS = { model: "Model", import: "Import", person: "Person" };

/** @param {Editor} editor */
export function createInspector(editor) {
  const title = createElement("strong", { class: "inspector-title" });
  const details = createElement("div", { class: "inspector-details" });
  const actions = ["name", "confirm", "zoom-selection", "delete"].map((id) => editor.commands.createButton(id));

  function renderInspector() {
    const { selection, scene } = editor;
    const shape = scene.shapes.get(selection.only ?? "");
    const labelClass = shape && editor.getClass(shape.object.class);
    if (shape)
      title.replaceChildren(
        createClassSwatch(labelClass),
        createElement("span", { class: "name" }, labelClass?.name ?? "Unnamed"),
      );
    else title.replaceChildren(selection.size ? `${formatCount(selection.size, "object")}` : "Nothing selected");
    const total = selection.ids.reduce((sum, id) => sum + (scene.shapes.get(id)?.area ?? 0), 0);
    const totalLines = [`${formatArea(total, editor.photo.mm_per_pixel)} together`];
    const lines = shape ? describeShape(editor, shape) : selection.size ? totalLines : describePhoto(editor);
    details.replaceChildren(...lines.map((line) => createElement("div", {}, line)));
  }

  const section = createElement(
    "section",
    { class: "inspector", "aria-label": "Selection" },
    title,
    ...actions,
    details,
  );
  return { section, render: renderInspector };
}

/** @param {Editor} editor */
const describePhoto = ({ photo: { width, height, mm_per_pixel: scale } }) => [
  `The photo is ${formatLength(width, scale)} × ${formatLength(height, scale)}.`,
  scale ? `A pixel is ${formatLength(1, scale)}.` : "Press U to calibrate it in mm.",
];

/** @type {(editor: Editor, shape: Shape) => string[]} */
function describeShape(editor, { object, area }) {
  const scale = editor.photo.mm_per_pixel;
  const { length, width } = computeFeretDiameters(unpackGeometry(object.geometry));
  const suggested = object.class === null && editor.getClass(editor.hooks.suggestedClass(object));
  const attributes = [
    `${ORIGINS[object.origin]}${object.score === null ? "" : ` ${object.score.toFixed(2)}`}`,
    object.outline_touched && object.origin !== "person" && "mended",
    object.confirmed && "confirmed",
    object.named_by === "rest" && "named with the rest",
    suggested && `suggested: ${suggested.name}`,
  ];
  return [
    `${formatLength(length, scale)} × ${formatLength(width, scale)} · ${formatArea(area, scale)}`,
    attributes.filter(Boolean).join(" · "),
  ];
}
