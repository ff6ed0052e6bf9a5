// The View tab: display settings and the object filter.
import { createElement } from "../../app/dom.js";
import { createEmptyFilter } from "../view/scene.js";
import { createSelect, createSlider } from "./controls.js";
import { ORIGINS } from "./inspector.js";

/** @import { Editor } from "../editor.js" */

const FRACTION = { min: 0, max: 1, step: 0.01 };
const SCORE = { ...FRACTION, text: (/** @type {number} */ score) => score.toFixed(2) };
const FACTOR = { min: 0.5, max: 3, step: 0.05 };
const SCROLLING = { auto: "Zooms; trackpad pans", zoom: "Always zooms", pan: "Always pans" };

/** @param {Editor} editor */
export function installViewPanel(editor) {
  const { preferences, commands, scene } = editor;
  const opacity = createSlider("Fill", FRACTION, (opacity) => preferences.set({ opacity, filled: true }));
  const brightness = createSlider("Brightness", FACTOR, (brightness) => preferences.set({ brightness }));
  const contrast = createSlider("Contrast", FACTOR, (contrast) => preferences.set({ contrast }));
  const scrolling = createSelect("Scrolling", SCROLLING, (scrolling) => preferences.set({ scrolling }));
  const minScore = createSlider("Score from", SCORE, (minScore) => editor.setFilter({ minScore }));
  const maxScore = createSlider("Score up to", SCORE, (maxScore) => editor.setFilter({ maxScore }));
  const origin = createSelect("Made by", { "": "Anyone", ...ORIGINS }, (origin) => editor.setFilter({ origin }));

  commands.addGroup("Seeing", [
    {
      id: "show-all",
      title: "Lift all filters",
      icon: "funnel-x",
      keys: ["shift+a"],
      run: () => editor.setFilter(createEmptyFilter()),
    },
    {
      id: "reset-photo",
      title: "Reset brightness and contrast",
      keys: ["shift+i"],
      run: () => preferences.set({ brightness: 1, contrast: 1 }),
    },
  ]);

  function syncControls() {
    const [{ values }, { filter }] = [preferences, scene];
    opacity.set(values.opacity);
    brightness.set(values.brightness);
    contrast.set(values.contrast);
    scrolling.set(values.scrolling);
    minScore.set(filter.minScore);
    maxScore.set(filter.maxScore);
    origin.set(filter.origin);
  }
  editor.on("preferences", syncControls);
  editor.on("filter", syncControls);
  syncControls();

  /** @type {(title: string, ...rows: Node[]) => HTMLElement} */
  const createSection = (title, ...rows) => createElement("section", {}, createElement("h2", {}, title), ...rows);
  const content = createElement(
    "div",
    { class: "view-panel" },
    createSection(
      "Picture",
      opacity.row,
      brightness.row,
      contrast.row,
      commands.createButton("reset-photo", { label: "Reset", className: "small" }),
    ),
    createSection(
      "Filter",
      origin.row,
      minScore.row,
      maxScore.row,
      commands.createButton("show-all", { label: "Show all", className: "small" }),
    ),
    createSection(
      "This browser",
      scrolling.row,
      commands.createButton("theme", { label: "Light or dark", className: "small" }),
    ),
  );
  editor.panels.add({ id: "view", title: "View", icon: "sliders-horizontal", keys: ["alt+2"], content });
}
