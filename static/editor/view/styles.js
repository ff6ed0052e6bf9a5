// Object styles. Named objects have a solid stroke in their class's colour; all others are dashed.
import { getLongestSide } from "../geometry/measure.js";

/** @import { Editor } from "../editor.js" */
/** @import { DrawStyle } from "./painter.js" */
/** @import { Shape } from "./scene.js" */

/** Magenta does not occur in the photos or in the class palette. */
const UNNAMED_COLOUR = "#ff33ff";
/** In screen pixels. Smaller objects are drawn without dashes and casings. */
const MIN_DETAIL_SIZE = 28;

/**
 * Whether the user is inspecting the object's colour, in which case it must not be filled.
 * @type {(editor: Editor, shape: Shape, scale: number) => boolean}
 */
export function isInspected({ hooks, selection }, { id, box }, scale) {
  return (
    hooks.isInCurrentCheck(id) ||
    (selection.size === 1 && selection.has(id) && getLongestSide(box) * scale >= MIN_DETAIL_SIZE)
  );
}

/** @type {(editor: Editor, shape: Shape, scale: number) => DrawStyle} */
export function getShapeStyle(editor, shape, scale) {
  const style = getTintedStyle(editor, shape, scale);
  return isInspected(editor, shape, scale) ? { ...style, opacity: 0 } : style;
}

/** @type {(editor: Editor, shape: Shape, scale: number) => DrawStyle} */
function getTintedStyle(editor, { object, box }, scale) {
  const { filled, opacity } = editor.preferences.values;
  const isNamed = object.class !== null;
  const colour =
    editor.getClass(isNamed ? object.class : editor.hooks.suggestedClass(object))?.colour ?? UNNAMED_COLOUR;
  const isDetailed = getLongestSide(box) * scale >= MIN_DETAIL_SIZE;
  if (editor.selection.has(object.id)) {
    // A large object needs only a faint tint. A small one has to stand out from its neighbours.
    const tint = isDetailed ? Math.min(opacity, 0.15) : 0.8;
    return {
      stroke: "#ffffff",
      width: isDetailed ? 2.5 : 1,
      cased: isDetailed,
      fill: isDetailed && isNamed ? colour : "#ffffff",
      opacity: filled || !isDetailed ? tint : 0,
    };
  }
  const isDashed = !isNamed && isDetailed;
  // Zoomed out, the fill reveals seeds without an outline. Zoomed in, unnamed objects need their true colour.
  const tint = isDashed ? opacity / 2 : opacity;
  const casing = colour === UNNAMED_COLOUR ? "#ffffff" : undefined;
  return { stroke: colour, dashed: isDashed, cased: isDashed, casing, fill: colour, opacity: filled ? tint : 0 };
}
