// Temporary tools that prompt for one point or one region. Both resolve with undefined if cancelled.
import { startBoxDrag } from "./gestures.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box, Point } from "../geometry/measure.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor, prompt: string) => Promise<Point | undefined>} */
export const pickPoint = (editor, prompt) =>
  runPicker(editor, prompt, (onPick) => ({ onClick: ({ point }) => onPick(point) }));

/** @type {(editor: Editor, prompt: string) => Promise<Box | undefined>} */
export const pickRegion = (editor, prompt) =>
  runPicker(editor, prompt, (onPick) => ({ startDrag: (start) => startBoxDrag(editor, start, onPick) }));

/**
 * @template T
 * @param {Editor} editor
 * @param {string} prompt
 * @param {(onPick: (picked: T) => void) => Partial<Tool>} createHandlers
 * @returns {Promise<T | undefined>}
 */
function runPicker({ tools }, prompt, createHandlers) {
  const previous = tools.all.get(tools.current.id) ?? "select";
  return new Promise((resolve) => {
    const onDeactivate = () => resolve(undefined);
    /** @param {T} picked */
    const onPick = (picked) => {
      resolve(picked);
      tools.activate(previous);
    };
    tools.activate({
      id: "pick",
      title: prompt,
      hovers: true,
      getHint: () => `${prompt} Esc cancels.`,
      onDeactivate,
      ...createHandlers(onPick),
    });
  });
}
