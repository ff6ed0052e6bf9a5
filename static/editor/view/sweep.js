// Shows on the minimap what the user has viewed at working zoom, and steps through the remaining viewports.
import { getElement } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { clamp, getCentre, padBox } from "../geometry/measure.js";
import { readStoredValue, writeStoredValue } from "../preferences.js";
import { Coverage, computeSweepViewports, findNearestViewport } from "./coverage.js";

/** @import { Editor } from "../editor.js" */

/** At working zoom, a typical object is this many screen pixels long. */
const WORKING_LENGTH = 56;
const DWELL_MS = 250;
const MAX_STORED_PHOTOS = 100;

/** @param {Editor} editor */
export function installSweep(editor) {
  const { view, minimap, scene } = editor;
  const key = `${editor.page.user.id}/${editor.photo.id}`;
  /** @type {() => [string, string][]} */
  const readStoredCoverage = () => readStoredValue("seen") ?? [];
  const coverage = new Coverage(view.photoBox, new Map(readStoredCoverage()).get(key));
  const getWorkingScale = () => Math.max(clamp(WORKING_LENGTH / (scene.getMedianLength() ?? 200), 0, 1), view.fitScale);
  const isAtWorkingZoom = () => view.scale >= 0.9 * getWorkingScale();
  let timer = 0;
  let hasShownCompletion = false;

  function updateCoverage() {
    if (isAtWorkingZoom()) coverage.markSeen(view.box);
    writeStoredValue(
      "seen",
      [...readStoredCoverage().filter(([other]) => other !== key), [key, `${coverage}`]].slice(-MAX_STORED_PHOTOS),
    );
    getElement("seen").textContent = `${Math.floor(100 * coverage.seenFraction)}% seen`;
    minimap.redraw();
  }

  /** @param {1 | -1} step */
  function stepSweep(step) {
    const scale = isAtWorkingZoom() ? view.scale : getWorkingScale();
    const viewports = computeSweepViewports(view.photoBox, [view.size[0] / scale, view.size[1] / scale]);
    const currentIndex = isAtWorkingZoom() ? findNearestViewport(viewports, view.box) : -1;
    const upcoming = [...viewports.slice(currentIndex + 1), ...viewports.slice(0, currentIndex + 1)];
    const next =
      step > 0
        ? upcoming.find((viewport) => coverage.hasUnseen(viewport))
        : viewports.at(Math.max(currentIndex, 0) - 1);
    if (next || hasShownCompletion) view.centreOn(getCentre(next ?? upcoming[0]), scale);
    else showToast("You have seen the whole photo. Sweep again to go round once more.");
    hasShownCompletion ||= !next;
  }

  minimap.addLayer((painter) => {
    painter.drawBox(view.photoBox, { fill: "#000000", opacity: 0.6 });
    for (const { box, seen } of coverage.cells) {
      const [left, top, right, bottom] = padBox(box, 0.5 / painter.scale).map((value) => value * painter.scale);
      if (seen) painter.context.clearRect(left, top, right - left, bottom - top);
    }
  });
  editor.on("view", () => {
    clearTimeout(timer);
    timer = setTimeout(updateCoverage, DWELL_MS);
  });
  editor.commands.addGroup("Moving about", [
    { id: "sweep", title: "Sweep to the next unseen screen", icon: "footprints", keys: ["s"], run: () => stepSweep(1) },
    { id: "sweep-back", title: "Sweep back one screen", keys: ["shift+s"], run: () => stepSweep(-1) },
  ]);
  getElement("seen").after(editor.commands.createButton("sweep", { label: "Sweep", className: "small" }));
  updateCoverage();
}
