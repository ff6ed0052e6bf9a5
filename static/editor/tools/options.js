// Controls for the options bar that several tools share.
import { createElement } from "../../app/dom.js";
import { createClassSwatch, createSlider } from "../ui/controls.js";

/** @import { Editor } from "../editor.js" */

export const BRUSH_RADII = { min: 2, max: 80, step: 1 };

/** @param {Editor} editor */
export const createNewObjectOptions = (editor) => [
  createNewClassOption(editor),
  editor.commands.createButton("stop-at-neighbours", { label: "Stop at neighbours", className: "small" }),
];

/** @param {Editor} editor */
export function createNewClassOption(editor) {
  const classButton = editor.commands.createButton("new-class", { label: "Unnamed", className: "small" });
  /** @type {unknown} */
  let renderedClass;
  editor.on("refresh", () => {
    const labelClass = editor.getClass(editor.newClass) ?? null;
    if (labelClass !== renderedClass)
      classButton.replaceChildren(createClassSwatch(labelClass ?? undefined), labelClass?.name ?? "Unnamed");
    renderedClass = labelClass;
  });
  return createElement("span", { class: "option" }, "New objects", classButton);
}

/** @param {Editor} editor */
export function createBrushSizeOption(editor) {
  const { preferences } = editor;
  const range = { ...BRUSH_RADII, text: (/** @type {number} */ radius) => `${2 * radius} px` };
  const size = createSlider("Size", range, (brushRadius) => preferences.set({ brushRadius }));
  Object.assign(size.row.dataset, { tip: "Smaller, larger", keys: "[ ]" });
  size.set(preferences.values.brushRadius);
  editor.on("preferences", () => size.set(preferences.values.brushRadius));
  return size.row;
}
