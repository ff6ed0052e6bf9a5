import { createElement, formatCount } from "../../app/dom.js";
import { findByText } from "../actions/assist.js";
import { addObjects } from "../actions/outlines.js";
import { UserError } from "../errors.js";
import { containsPoint } from "../geometry/measure.js";
import { createSelect } from "../ui/controls.js";
import { STYLES } from "../view/painter.js";
import { startBoxDrag } from "./gestures.js";
import { createNewClassOption } from "./options.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box, Geometry } from "../geometry/measure.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export function createFindTool(editor) {
  /** @type {{box: Box, request: AbortController, found?: Geometry[]} | undefined} */
  let draft;
  const { preferences, page } = editor;
  const promptInput = createElement("input", {
    type: "text",
    value: preferences.values.phrase,
    maxlength: 200,
    "aria-label": "Look for",
  });
  const detector = createSelect("Detector", page.detectors, (detector) => {
    preferences.set({ detector });
    editor.input.focus();
  });
  if (!(preferences.values.detector in page.detectors)) preferences.set({ detector: "" });
  detector.set(preferences.values.detector);
  promptInput.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter") return;
    editor.input.focus();
    editor.runAction(() => draft && searchRegion(draft.box));
  });

  /** @param {Box} box */
  async function searchRegion(box) {
    if (!promptInput.value.trim()) throw new UserError("Type what to look for first, such as “a seed”.");
    preferences.set({ phrase: promptInput.value });
    discardDraft();
    const request = new AbortController();
    draft = { box, request };
    try {
      const found = await findByText(editor, promptInput.value, box, request.signal);
      if (!found.length) throw new UserError(`Found nothing new there for “${promptInput.value}”.`);
      if (draft?.request === request) draft.found = found;
    } catch (error) {
      if (request.signal.aborted) return;
      discardDraft();
      throw error;
    }
  }

  function commitDraft() {
    const found = draft?.found;
    discardDraft();
    if (found?.length) addObjects(editor, "find", found);
  }

  function discardDraft() {
    draft?.request.abort();
    draft = undefined;
  }

  return {
    id: "find",
    title: "Find by text",
    icon: "scan-search",
    keys: ["t"],
    edits: true,
    options: [promptInput, detector.row, createNewClassOption(editor)],
    getHint() {
      if (!draft) return "Type above what to look for, then drag a box around the region to search.";
      if (!draft.found) return "Searching… Esc cancels.";
      return `Found ${formatCount(draft.found.length, "new object")}. Click one to leave it out. Enter keeps the rest.`;
    },
    hasDraft: () => draft !== undefined,
    commitDraft,
    cancel: discardDraft,
    onClick({ point }) {
      if (draft) draft.found = draft.found?.filter((geometry) => !containsPoint(geometry, point));
    },
    startDrag(start) {
      editor.runAction(commitDraft);
      return startBoxDrag(editor, start, searchRegion);
    },
    drawOverlay(painter) {
      if (draft) painter.drawBox(draft.box, { ...STYLES.region, opacity: draft.found ? 0 : 0.15 });
      for (const geometry of draft?.found ?? []) painter.drawShape(geometry, STYLES.preview);
    },
  };
}
