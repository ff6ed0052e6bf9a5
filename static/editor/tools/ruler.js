import { createElement } from "../../app/dom.js";
import { calibratePhoto, showScaleHistory } from "../actions/scale.js";
import { UserError } from "../errors.js";
import { getDistance } from "../geometry/measure.js";
import { formatLength } from "../units.js";
import { STYLES } from "../view/painter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { Tool } from "./toolbox.js" */

/**
 * Returns the tool that measures a line, and calibrates the photo from its true length.
 * @type {(editor: Editor) => Tool}
 */
export function createRulerTool(editor) {
  /** @type {Point[]} */
  let endpoints = [];
  const length = createElement("input", { type: "number", min: "0.001", step: "any", required: true });
  const form = createElement(
    "form",
    { class: "option" },
    createElement("label", { class: "option" }, "This line is", length, "mm"),
    createElement("button", { class: "small" }, "Calibrate"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    editor.runAction(submitCalibration);
  });
  const showHistory = () => editor.runAction(() => showScaleHistory(editor));
  const historyButton = createElement("button", { class: "small", onclick: showHistory }, "Scale history");
  editor.on("refresh", () => (form.hidden = endpoints.length < 2 || Boolean(editor.readOnly)));

  async function submitCalibration() {
    const pixels = getDistance(endpoints[0], endpoints[1]);
    if (pixels < 10) throw new UserError("The line is too short to calibrate by. Measure something longer.");
    if (!(await calibratePhoto(editor, pixels, length.valueAsNumber))) return length.select();
    form.reset();
    editor.input.focus();
  }

  const clearLine = () => void (endpoints = []);

  return {
    id: "ruler",
    title: "Measure and calibrate",
    icon: "ruler",
    keys: ["u"],
    options: [form, historyButton],
    getHint: () =>
      editor.readOnly || endpoints.length < 2
        ? "Click two points, or drag between them, to measure."
        : "To calibrate the photo, type the line's true length above.",
    hasDraft: () => endpoints.length === 1,
    cancel: clearLine,
    undoStep: clearLine,
    onClick: ({ point }) => void (endpoints = endpoints.length === 1 ? [endpoints[0], point] : [point]),
    startDrag: (start) => ({
      move: ({ point }) => void (endpoints = [start.point, point]),
      end() {},
      cancel: clearLine,
    }),
    drawOverlay(painter) {
      const [from, to = editor.pointer?.point] = endpoints;
      if (!from || !to) return;
      painter.drawLine([from, to], STYLES.guide);
      for (const end of [from, to]) painter.drawDot(end, 3, STYLES.handle);
      painter.drawLabel(to, formatLength(getDistance(from, to), editor.photo.mm_per_pixel));
    },
  };
}
