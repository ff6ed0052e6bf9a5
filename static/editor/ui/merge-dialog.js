// Asks for the class of an object that is made from objects of different classes.
import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";
import { getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { getCropBox, renderCrop } from "../team/crop.js";
import { STYLES } from "../view/painter.js";
import { createClassSwatch } from "./controls.js";

/** @import { ClassOption } from "../actions/merging.js" */
/** @import { Editor } from "../editor.js" */

/**
 * @param {Editor} editor
 * @param {ClassOption[]} options The first is the default.
 * @param {string} confirmLabel
 * @returns {Promise<ClassOption | null>} null if the user cancelled
 */
export async function askForMergeClass(editor, options, confirmLabel) {
  const cards = options.map((option, index) => createOptionCard(editor, option, index));
  const fields = await showDialog({
    title: "Which class is this object?",
    body: [
      "These objects differ in class, and only one will remain. If they are separate seeds, cancel.",
      createElement("div", { class: "merge-options", role: "radiogroup", "aria-label": "Class" }, ...cards),
    ],
    confirm: confirmLabel,
  });
  return fields && options[Number(fields.get("option"))];
}

/** @type {(editor: Editor, option: ClassOption, index: number) => HTMLElement} */
function createOptionCard(editor, { classId, object }, index) {
  const labelClass = editor.getClass(classId);
  const geometry = unpackGeometry(object.geometry);
  const name = `${labelClass?.name ?? "Unknown class"}${object.class === null ? " (suggested)" : ""}`;
  const radio = createElement("input", { type: "radio", name: "option", value: index, checked: index === 0 });
  return createElement(
    "label",
    {},
    renderCrop(editor.photo, getCropBox(getBounds(geometry)), (painter) => painter.drawShape(geometry, STYLES.guide)),
    createElement("span", { class: "option-name" }, radio, createClassSwatch(labelClass), name),
    labelClass?.quarantine && createElement("span", { class: "badge danger" }, "Quarantine"),
  );
}
