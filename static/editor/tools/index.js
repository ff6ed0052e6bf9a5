// Adds the tools to the toolbar, with the commands that finish, cancel and adjust them.
import { createElement, getElement } from "../../app/dom.js";
import { warmUpModel } from "../actions/assist.js";
import { clamp } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { pickClass } from "../ui/class-picker.js";
import { isInspected } from "../view/styles.js";
import { createBrushTool, createEraserTool } from "./brush.js";
import { createFindTool } from "./find.js";
import { findObjectNear } from "./gestures.js";
import { createMergeTool } from "./merge.js";
import { BRUSH_RADII } from "./options.js";
import { createPolygonTool } from "./polygon.js";
import { createRedrawTool } from "./redraw.js";
import { createRulerTool } from "./ruler.js";
import { createSamTool } from "./sam.js";
import { createLassoTool, createSelectTool } from "./select.js";
import { createSplitTool } from "./split.js";
import { createVerticesTool } from "./vertices.js";

/** @import { Editor } from "../editor.js" */
/** @import { Painter } from "../view/painter.js" */

const TOOL_GROUPS = [
  [createSelectTool, createLassoTool],
  [createSamTool, createPolygonTool, createFindTool],
  [createSplitTool, createMergeTool],
  [createBrushTool, createEraserTool, createRedrawTool, createVerticesTool],
  [createRulerTool],
];

/** @param {Editor} editor */
export function installTools(editor) {
  const { tools, commands } = editor;
  addToolCommands(editor);
  for (const factories of TOOL_GROUPS) {
    const group = factories.map((createTool) => createTool(editor));
    for (const tool of group) tools.add(tool);
    getElement("tools").append(
      createElement("div", { class: "rail-group" }, ...group.map(({ id }) => commands.createButton(id))),
    );
  }

  editor.on("tool", () => {
    const { id, title, options = [], cursor = "crosshair" } = tools.current;
    getElement("tool-options").replaceChildren(createElement("strong", {}, title), ...options);
    getElement("surface").style.cursor = cursor;
    if (id === "sam") warmUpModel(editor);
  });
  editor.renderer.addLayer((painter) => {
    if (tools.current.hovers) drawHover(editor, painter);
    tools.current.drawOverlay?.(painter);
  });
  tools.activate("select");
  // Preload the click model only for users who have used it before, to save server memory.
  if (editor.preferences.values.usesModel && !editor.readOnly) warmUpModel(editor);
}

/**
 * Highlights the object under the pointer and labels it with its class, since 150 colours are indistinguishable.
 * @type {(editor: Editor, painter: Painter) => void}
 */
function drawHover(editor, painter) {
  const { pointer, input } = editor;
  const object = pointer && !input.isDragging && findObjectNear(editor, pointer.point);
  if (!object) return;
  const shape = editor.scene.shapes.get(object.id);
  const opacity = shape && isInspected(editor, shape, painter.scale) ? 0 : 0.08;
  painter.drawShape(unpackGeometry(object.geometry), { stroke: "#ffffff", width: 1.5, fill: "#ffffff", opacity });
  const suggested = object.class === null && editor.getClass(editor.hooks.suggestedClass(object));
  const name = suggested ? `${suggested.name}?` : editor.getClass(object.class)?.name;
  if (name && editor.tools.current.id === "select") painter.drawLabel(pointer.point, name);
}

/** @param {Editor} editor */
function addToolCommands(editor) {
  const { tools, preferences, selection } = editor;
  const isToolBusy = () => tools.isBusy;

  /** Cancels the first of these that is active: the drag, the draft, the tool, the selection. */
  function handleEscape() {
    if (editor.input.cancel()) return;
    if (tools.isBusy) tools.current.cancel?.();
    else if (tools.current.id !== "select") tools.activate("select");
    else selection.set([]);
  }

  /** @param {number} step */
  function resizeBrush(step) {
    const radius = preferences.values.brushRadius;
    preferences.set({ brushRadius: clamp(radius + step * Math.ceil(radius / 6), BRUSH_RADII.min, BRUSH_RADII.max) });
  }

  async function chooseNewClass() {
    const classId = await pickClass(editor, "Class of new objects");
    if (classId !== undefined) editor.newClass = classId;
  }

  editor.commands.addGroup("Drawing", [
    { id: "finish", title: "Keep the shape", keys: ["enter"], enabled: isToolBusy, run: () => tools.commitDraft() },
    {
      id: "step-back",
      title: "Take back the last click",
      keys: ["backspace", "mod+z"],
      enabled: isToolBusy,
      run: () => (tools.current.undoStep ?? tools.current.cancel)?.(),
    },
    { id: "escape", title: "Drop the shape, tool or selection", keys: ["escape"], run: handleEscape },
    { id: "smaller", title: "Smaller brush", keys: ["["], repeats: true, run: () => resizeBrush(-1) },
    { id: "larger", title: "Larger brush", keys: ["]"], repeats: true, run: () => resizeBrush(1) },
    { id: "new-class", title: "Class of new objects", keys: ["shift+n"], edits: true, run: chooseNewClass },
    {
      id: "stop-at-neighbours",
      title: "Stop new outlines at their neighbours",
      icon: "magnet",
      keys: ["shift+b"],
      pressed: () => preferences.values.stopAtNeighbours,
      run: () => preferences.set({ stopAtNeighbours: !preferences.values.stopAtNeighbours }),
    },
  ]);
}
