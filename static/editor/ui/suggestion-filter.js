// The filter by suggested class, which the Objects tab and the Checks tab share.
import { createElement, formatCount } from "../../app/dom.js";

/** @import { Editor } from "../editor.js" */

/**
 * Returns the number of unnamed objects per suggested class, ignoring the filter. The filtered class is included even
 * with 0, so that its toggle remains.
 * @param {Editor} editor
 */
export function countSuggestions({ objects, hooks, scene }) {
  const { suggestedClass } = scene.filter;
  /** @type {Map<number, number>} */
  const counts = new Map(suggestedClass === null ? [] : [[suggestedClass, 0]]);
  for (const object of objects.values()) {
    const classId = object.class === null ? hooks.suggestedClass(object) : null;
    if (classId !== null) counts.set(classId, (counts.get(classId) ?? 0) + 1);
  }
  return counts;
}

/**
 * Returns a button that toggles the filter for objects suggested as `classId`.
 * @param {Editor} editor
 * @param {number} classId
 * @param {Node[]} children
 */
export function createSuggestionToggle(editor, classId, ...children) {
  const isPressed = () => editor.scene.filter.suggestedClass === classId;
  const toggleFilter = () =>
    editor.setFilter({ suggestedClass: isPressed() ? null : classId, hiddenClasses: new Set() });
  const button = createElement(
    "button",
    { type: "button", class: "suggestion-toggle", onclick: toggleFilter },
    ...children,
  );
  button.dataset.tip = "Show only the objects suggested as this class";
  return {
    button,
    /** @param {number} count */
    update(count) {
      button.ariaLabel = `${formatCount(count, "object")} suggested as ${editor.getClass(classId)?.name}`;
      button.ariaPressed = String(isPressed());
    },
  };
}
