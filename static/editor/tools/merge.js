import { mergeObjects } from "../actions/merging.js";
import { intersectShapes, strokeLine } from "../geometry/clipping.js";
import { getBounds } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { findObjectNear, startLineDrag } from "./gestures.js";

/** @import { Editor } from "../editor.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export function createMergeTool(editor) {
  // Only a click with this tool sets `firstId`; otherwise one merge's result would be included in the next.
  /** @type {string | undefined} */
  let firstId;
  const hasDraft = () => firstId !== undefined && firstId === editor.selection.only;
  const clearFirst = () => void (firstId = undefined);

  return {
    id: "merge",
    title: "Merge",
    icon: "squares-unite",
    keys: ["m"],
    edits: true,
    hovers: true,
    getHint: () =>
      hasDraft() ? "Click the other piece." : "Drag a line through the pieces of one grain, or click two of them.",
    actOnSelection() {
      if (editor.selection.size < 2) return false;
      editor.runAction(() => mergeObjects(editor, editor.selection.ids));
      return true;
    },
    hasDraft,
    cancel: clearFirst,
    undoStep: clearFirst,
    onClick({ point }) {
      const id = findObjectNear(editor, point)?.id;
      if (id && firstId && hasDraft() && id !== firstId) {
        const ids = [firstId, id];
        clearFirst();
        return mergeObjects(editor, ids);
      }
      firstId = id;
      return editor.selection.set(id ? [id] : []);
    },
    startDrag: (start) =>
      startLineDrag(editor, start, (line) => {
        const strokeRegion = strokeLine(line, 1 / editor.view.scale);
        const crossed = editor.scene
          .queryVisible(getBounds(strokeRegion))
          .filter((it) => intersectShapes(unpackGeometry(it.object.geometry), strokeRegion).length);
        clearFirst();
        return mergeObjects(
          editor,
          crossed.map(({ id }) => id),
        );
      }),
  };
}
