// The first tab: the selection, the counts per class and the list of objects.
import { createElement, formatCount } from "../../app/dom.js";
import { createClassCounts } from "./class-counts.js";
import { createInspector } from "./inspector.js";
import { ObjectList } from "./object-list.js";

/** @import { Editor } from "../editor.js" */

/** Counting and sorting are O(n) or more, so they are deferred until after the paint, and batched. */
const RENDER_DELAY_MS = 60;

/** @param {Editor} editor */
export function installObjectsPanel(editor) {
  const { commands, scene } = editor;
  const [inspectorView, counts, list] = [createInspector(editor), createClassCounts(editor), new ObjectList(editor)];
  commands.addGroup("Moving about", [
    {
      id: "next-object",
      title: "Next object",
      icon: "chevron-down",
      keys: ["."],
      repeats: true,
      run: () => list.moveSelection(1),
    },
    {
      id: "previous-object",
      title: "Previous object",
      icon: "chevron-up",
      keys: [","],
      repeats: true,
      run: () => list.moveSelection(-1),
    },
  ]);

  const total = createElement("span", { class: "object-total" });
  const empty = createElement("p", { class: "panel-note" });
  const nameRest = commands.createButton("name-rest", { label: "Name the rest…", className: "small name-rest" });
  const steps = ["previous-object", "next-object"].map((id) => commands.createButton(id));
  const heading = createElement("div", { class: "list-heading" }, total, list.orderSelect.row, ...steps);
  const content = createElement(
    "div",
    { class: "objects-panel" },
    inspectorView.section,
    counts.list,
    nameRest,
    heading,
    empty,
    list.scroller,
  );

  let timer = 0;
  let hasSelectionChanged = true;
  function renderPanel() {
    timer = 0;
    const { length } = list.shapes;
    counts.render();
    nameRest.hidden = !list.shapes.some(({ object }) => object.class === null);
    total.textContent = formatCount(length, "object");
    empty.textContent = scene.shapes.size
      ? "The filter hides every object."
      : editor.photo.examined_by
        ? "No objects. To add one, press W and click a seed."
        : "Not examined yet. A pre-label adds the objects here. You can also press W and click a seed.";
    empty.hidden = length > 0;
    list.scroller.hidden = length === 0;
    if (hasSelectionChanged) list.revealSelection();
    hasSelectionChanged = false;
    list.render();
  }

  for (const type of ["objects", "filter", "selection", "classes", "suggestions", "photo"]) {
    editor.on(type, () => {
      if (type === "objects" || type === "filter") list.invalidate();
      hasSelectionChanged ||= type === "selection";
      inspectorView.render();
      timer ||= setTimeout(renderPanel, RENDER_DELAY_MS);
    });
  }
  editor.panels.add({ id: "objects", title: "Objects", icon: "shapes", keys: ["alt+1"], content, onShow: renderPanel });
  inspectorView.render();
  renderPanel();
}
