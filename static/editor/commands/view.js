// Commands for zoom, pan and the display of the photo and its outlines.
import { getElement } from "../../app/dom.js";
import { toggleTheme } from "../../app/theme.js";
import { getBoundingBox, getCentre, getCorners } from "../geometry/measure.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */

/** @type {Record<string, Point>} */
const ARROWS = { arrowleft: [-120, 0], arrowright: [120, 0], arrowup: [0, -120], arrowdown: [0, 120] };

/** @param {Editor} editor */
export function addViewCommands(editor) {
  const { view, preferences, selection, scene, input } = editor;
  /** @param {boolean} hidden */
  function setOutlinesHidden(hidden) {
    getElement("surface").classList.toggle("bare", hidden);
    editor.renderer.redraw();
  }
  const toggleHidden = () => setOutlinesHidden(!isHidden());
  const isHidden = () => getElement("surface").classList.contains("bare");

  function zoomToSelection() {
    const boxes = selection.ids.map((id) => scene.shapes.get(id)?.box).filter((box) => box !== undefined);
    view.zoomToBox(getBoundingBox(boxes.flatMap(getCorners)));
  }

  editor.commands.addGroup("Seeing", [
    {
      id: "peek",
      title: "Hide the outlines while held",
      keys: ["h"],
      run: () => setOutlinesHidden(true),
      release: () => setOutlinesHidden(false),
    },
    {
      id: "hide",
      title: "Hide the outlines",
      icon: "eye-off",
      keys: ["shift+o"],
      pressed: isHidden,
      run: toggleHidden,
    },
    {
      id: "fill",
      title: "Fill the outlines",
      icon: "paint-bucket",
      keys: ["o"],
      pressed: () => preferences.values.filled,
      run: () => preferences.set({ filled: !preferences.values.filled }),
    },
    { id: "theme", title: "Light or dark", icon: "sun-moon", keys: ["alt+t"], run: toggleTheme },
    { id: "zoom-in", title: "Zoom in", icon: "plus", keys: ["+", "="], repeats: true, run: () => view.zoomBy(1.5) },
    { id: "zoom-out", title: "Zoom out", icon: "minus", keys: ["-"], repeats: true, run: () => view.zoomBy(1 / 1.5) },
    { id: "fit", title: "Show the whole photo", icon: "maximize", keys: ["shift+f"], run: () => view.zoomToFit() },
    {
      id: "zoom-selection",
      title: "Zoom to the selection",
      icon: "focus",
      keys: ["z"],
      enabled: () => selection.size > 0,
      run: zoomToSelection,
    },
    { id: "actual-size", title: "Zoom to 100%", keys: ["shift+z"], run: () => view.centreOn(getCentre(view.box), 1) },
  ]);
  editor.commands.addGroup("Moving about", [
    {
      id: "grab",
      title: "Pan by dragging while held",
      keys: ["space"],
      run: () => input.setSpaceHeld(true),
      release: () => input.setSpaceHeld(false),
    },
    { id: "pan", title: "Pan", keys: Object.keys(ARROWS), repeats: true, run: (key) => view.panBy(ARROWS[key], false) },
  ]);

  function applyImageFilter() {
    const { brightness, contrast } = preferences.values;
    view.element.style.filter =
      brightness === 1 && contrast === 1 ? "" : `brightness(${brightness}) contrast(${contrast})`;
  }
  applyImageFilter();
  editor.on("preferences", (changed) => {
    if ("filled" in changed || "opacity" in changed) editor.renderer.restyle();
    applyImageFilter();
  });
}
