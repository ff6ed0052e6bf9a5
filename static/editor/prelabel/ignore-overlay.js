// Shows the ignore regions to every role, whichever tab is open: on the photo, on the minimap and in the status line.
import { createElement, createIcon, formatCount, getElement } from "../../app/dom.js";
import { boxesOverlap } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */
/** @import { Painter } from "../view/painter.js" */
/** @import { IgnoreRegions } from "./ignore-regions.js" */

/** In screen pixels. */
const HATCH_SPACING = 28;
const MIN_LABEL_SIZE = [116, 40];

/** @type {(editor: Editor, regions: IgnoreRegions) => void} */
export function installIgnoreOverlay(editor, regions) {
  const { renderer, minimap, view } = editor;
  // A project's region can lie outside a smaller photo.
  const getBoxes = () => clipBoxes(regions.boxes, view.photoBox);
  renderer.addLayer((painter) => {
    if (getElement("surface").classList.contains("bare")) return;
    for (const box of regions.boxes) painter.drawBox(box, { ...STYLES.region, opacity: 0 });
    for (const box of clipBoxes(getBoxes(), view.box)) drawHatching(painter, box);
  });
  minimap.addLayer((painter) => getBoxes().forEach((box) => painter.drawBox(box, { ...STYLES.region, opacity: 0.4 })));

  let clickCount = 0;
  const zoomToNextRegion = () => view.zoomToBox(getBoxes()[clickCount++ % getBoxes().length]);
  const chip = createElement("button", {
    type: "button",
    class: "badge warning ignore-chip",
    hidden: true,
    onclick: zoomToNextRegion,
  });
  chip.dataset.tip = "Pre-labels and Missed checks leave these out. Click to go to each.";
  editor.slots.status.prepend(chip);
  regions.on("change", () => {
    const { length } = getBoxes();
    chip.hidden = !length;
    chip.replaceChildren(createIcon("eye-off"), `${formatCount(length, "region")} not examined`);
    minimap.redraw();
    editor.refresh();
  });
}

/** @type {(boxes: Box[], limit: Box) => Box[]} */
const clipBoxes = (boxes, limit) =>
  boxes
    .filter((box) => boxesOverlap(box, limit))
    .map((box) => /** @type {Box} */ (box.map((edge, side) => (side < 2 ? Math.max : Math.min)(edge, limit[side]))));

/**
 * Draws diagonal lines and a label over a box. A fill would alter the colour of the seeds under it.
 * @type {(painter: Painter, box: Box) => void}
 */
function drawHatching(painter, [left, top, right, bottom]) {
  const step = HATCH_SPACING / painter.scale;
  // Each line is x + y = sum, so it stays fixed to the photo while the view pans.
  for (let sum = Math.ceil((left + top) / step) * step; sum < right + bottom; sum += step) {
    const ends = [Math.max(left, sum - bottom), Math.min(right, sum - top)];
    painter.drawLine(
      ends.map((x) => [x, sum - x]),
      { stroke: "#ffffff70" },
    );
  }
  const hasRoom = [right - left, bottom - top].every((side, axis) => side * painter.scale >= MIN_LABEL_SIZE[axis]);
  if (hasRoom) painter.drawLabel([left, top], "Not examined");
}
