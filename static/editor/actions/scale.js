// Calibrates the photo's scale and restores earlier values.
import { callApi } from "../../app/api.js";
import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";
import { openModal } from "../ui/controls.js";
import { formatLength } from "../units.js";

/** @import { Editor } from "../editor.js" */

/** @typedef {{created_at: string, user: string | null, before: number | null, after: number | null}} ScaleChange */

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Editor} editor */
const getPhotoUrl = (editor) => `/api/photos/${editor.photo.id}/`;

/** @param {number | null} mmPerPixel */
const formatScale = (mmPerPixel) => (mmPerPixel ? `${Number(mmPerPixel.toPrecision(5))} mm/px` : "not calibrated");

/**
 * Sets the scale at which `pixels` equal `millimetres`, after confirmation if that replaces a scale.
 * @type {(editor: Editor, pixels: number, millimetres: number) => Promise<boolean>} false if cancelled
 */
export async function calibratePhoto(editor, pixels, millimetres) {
  const { mm_per_pixel: current, own_mm_per_pixel: previous } = await callApi("GET", getPhotoUrl(editor));
  const scale = millimetres / pixels;
  if (current) {
    const factor = Number((scale / current).toPrecision(3));
    const body = [
      `At ${previous ? "the photo's" : "the project's"} scale, ${formatScale(current)}, this line is ` +
        `${formatLength(pixels, current)}. You typed ${millimetres} mm, which gives ${formatScale(scale)}.`,
      `Every length on this photo would be multiplied by ${factor}.`,
    ];
    if (!(await showDialog({ title: "Replace the scale?", body, confirm: "Replace", danger: true }))) return false;
  }
  await saveScale(editor, scale);
  const undoCalibration = () => editor.runAction(() => revertScale(editor, previous, scale));
  showToast(`Calibrated: one pixel is ${formatLength(1, scale)}.`, { action: { label: "Undo", run: undoCalibration } });
  return true;
}

/** @param {Editor} editor */
export async function showScaleHistory(editor) {
  /** @type {{results: ScaleChange[]}} */
  const { results: changes } = await callApi("GET", `${getPhotoUrl(editor)}scale-changes/`);
  /** @param {ScaleChange} change */
  function renderRow({ created_at: time, user, before, after }) {
    const restorePrevious = () => (
      dialog.close(),
      editor.runAction(() => revertScale(editor, before, changes[0].after))
    );
    const canRevert = !editor.readOnly && before !== changes[0].after;
    const cells = [
      TIME_FORMAT.format(new Date(time)),
      user ?? "Command line",
      formatScale(before),
      formatScale(after),
      canRevert && createElement("button", { class: "small", onclick: restorePrevious }, "Restore previous"),
    ];
    return createElement("tr", {}, ...cells.map((cell) => createElement("td", {}, cell)));
  }
  const headings = ["When", "By", "Previous", "New"].map((text) => createElement("th", {}, text));
  const content = changes.length
    ? createElement(
        "table",
        {},
        createElement("thead", {}, createElement("tr", {}, ...headings, createElement("td"))),
        createElement("tbody", {}, ...changes.map(renderRow)),
      )
    : createElement("p", { class: "muted" }, "No changes yet. To calibrate, measure a line and type its true length.");
  const dialog = openModal("Scale history", "wide", content);
}

/**
 * Restores `scale`, unless the photo's own scale is no longer `expected`. Null stands for the project's.
 * @type {(editor: Editor, scale: number | null, expected: number | null) => Promise<void>}
 */
async function revertScale(editor, scale, expected) {
  if ((await callApi("GET", getPhotoUrl(editor))).own_mm_per_pixel !== expected) {
    throw new UserError("The scale has changed again since. Open the ruler's scale history.");
  }
  await saveScale(editor, scale);
  showToast(`The scale is restored: ${formatScale(editor.photo.mm_per_pixel)}.`);
}

/** @type {(editor: Editor, scale: number | null) => Promise<void>} */
async function saveScale(editor, scale) {
  const { mm_per_pixel } = await callApi("PATCH", getPhotoUrl(editor), { mm_per_pixel: scale });
  editor.updatePhoto({ mm_per_pixel });
}
