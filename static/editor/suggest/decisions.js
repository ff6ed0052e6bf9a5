// Restricts actions on flagged objects to one visible object at a time. The server enforces the flags too.
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";

/** @import { Editor } from "../editor.js" */
/** @import { CheckNavigator } from "./navigator.js" */
/** @import { Suggestions } from "./suggestions.js" */

/** @type {(editor: Editor, suggestions: Suggestions, checkNavigator: CheckNavigator) => void} */
export function installDecisionGuard(editor, suggestions, checkNavigator) {
  editor.hooks.isFlagged = (id) => suggestions.flagged.has(id);
  editor.hooks.selectActionable = (ids) => {
    if (ids.length === 1) {
      const box = editor.scene.shapes.get(ids[0])?.box;
      if (checkNavigator.current?.objects[0]?.id === ids[0]) checkNavigator.requireSeen();
      else if (box && suggestions.flagged.has(ids[0])) requireOnScreen(editor, box);
      return ids;
    }
    const actionable = ids.filter((id) => !suggestions.flagged.has(id));
    const reasons = ids.flatMap((id) => suggestions.flagged.get(id) ?? []);
    if (reasons.length && !actionable.length) throw new UserError(`Nothing was changed. ${describeExcluded(reasons)}`);
    if (reasons.length) showToast(describeExcluded(reasons));
    return actionable;
  };
}

/**
 * If the centre of `box` is outside the viewport, pans to it and throws a UserError.
 * @type {(editor: Editor, box: import("../geometry/measure.js").Box) => void}
 */
export function requireOnScreen({ view }, box) {
  const [x, y] = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
  const [left, top, right, bottom] = view.box;
  if (left <= x && x <= right && top <= y && y <= bottom) return;
  view.zoomToBox(box, true);
  throw new UserError("Nothing was changed, since the object was off the screen. Look at it, then decide.");
}

/** @param {string[]} reasons The flag reason of each object. */
function describeExcluded(reasons) {
  const uncomparedCount = reasons.filter((reason) => reason === "uncompared").length;
  const flaggedCount = reasons.length - uncomparedCount;
  const sentences = [
    flaggedCount && `Left out ${formatCount(flaggedCount, "flagged object")}: press G to decide about each.`,
    uncomparedCount && `Left out ${formatCount(uncomparedCount, "object")} still being compared with the examples.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
