// The header, the bar above the photo, the status line and the scale bar.
import { createElement, createIcon, getElement } from "../../app/dom.js";
import { throttleAsync } from "../throttle.js";
import { formatLength, roundLength } from "../units.js";

/** @import { Editor } from "../editor.js" */

const SCALE_THROTTLE_MS = 100;
const SCALE_BAR_WIDTH = 120;

/** @param {Editor} editor */
export function installToolbars(editor) {
  const { commands, view, scene } = editor;
  /** @param {string[]} ids */
  const createButtons = (...ids) => ids.map((id) => commands.createButton(id));
  const zoom = commands.createButton("actual-size", { label: "100%", className: "quiet zoom-reading" });
  const filtered = commands.createButton("show-all", { label: "Filtered", className: "small filter-notice" });
  const filterLabel = createElement("span", { class: "name" });
  filtered.lastChild?.replaceWith(filterLabel);
  const locked = createElement("span", {});
  const lockNotice = createElement("span", { class: "lock-notice" }, createIcon("lock"), locked);

  const position = createElement(
    "span",
    { class: "figure" },
    editor.page.place.map((it) => it.toLocaleString("en")).join(" / "),
  );
  getElement("photo-steps").append(
    commands.createButton("previous-photo"),
    position,
    commands.createButton("next-photo"),
  );
  getElement("help").append(...createButtons("copy-link", "instructions", "shortcuts"));
  getElement("view-options").append(
    lockNotice,
    filtered,
    ...createButtons("undo", "redo"),
    createElement("hr", {}),
    ...createButtons("fill", "hide"),
  );
  getElement("view-options").append(
    createElement("hr", {}),
    ...createButtons("zoom-out"),
    zoom,
    ...createButtons("zoom-in", "fit"),
  );

  editor.on("refresh", () => {
    const { hiddenClasses, suggestedClass, origin, minScore, maxScore } = scene.filter;
    const suggested = editor.getClass(suggestedClass);
    filtered.hidden = !(hiddenClasses.size || suggested || origin || minScore > 0 || maxScore < 1);
    setText(filterLabel, suggested ? `Suggested as ${suggested.name}` : "Filtered");
    lockNotice.hidden = !editor.readOnly;
    setText(locked, editor.readOnly);
    setText(getElement("hint"), editor.tools.current.getHint());
  });

  function renderScale() {
    const mmPerPixel = editor.photo.mm_per_pixel;
    const pixels = roundLength((SCALE_BAR_WIDTH / view.scale) * (mmPerPixel ?? 1)) / (mmPerPixel ?? 1);
    getElement("scale-bar").style.width = `${pixels * view.scale}px`;
    setText(getElement("scale-bar"), formatLength(pixels, mmPerPixel));
    setText(zoom, `${Math.round(view.scale * 100)}%`);
  }
  // Throttled, since a text change forces a layout.
  editor.on(
    "view",
    throttleAsync(async () => renderScale(), SCALE_THROTTLE_MS),
  );
  editor.on("photo", renderScale);
  renderScale();

  // A clicked button must not keep the focus, or Space and Enter would press it again instead of panning or finishing.
  getElement("editor").addEventListener("click", (/** @type {MouseEvent} */ { target, detail }) => {
    if (detail && target instanceof Element && target.closest("button") === document.activeElement)
      editor.input.focus();
  });
}

/**
 * Sets the text of `target` only if it differs, which avoids a layout and a repeated screen reader announcement.
 * @type {(target: HTMLElement, text: string) => void}
 */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
