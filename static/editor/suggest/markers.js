// Markers for open checks on the photo and the minimap, and the preview of a fix.
import { boxesOverlap, getCentre, getLongestSide } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";

/** @import { Editor } from "../editor.js" */
/** @import { CheckNavigator } from "./navigator.js" */
/** @import { Check, Suggestions } from "./suggestions.js" */

/** More rings would obscure the photo and slow rendering. The highest-priority checks are drawn. */
const MAX_RINGS = 40;

/** @param {Check} check */
const getCheckColour = ({ kind }) => (kind === "quarantine" ? "#ff4d6d" : "#ffb020");

/** @type {(editor: Editor, suggestions: Suggestions, checkNavigator: CheckNavigator) => void} */
export function installMarkers(editor, suggestions, checkNavigator) {
  // Checks apply only to the current revision.
  const getVisibleChecks = () => (editor.objects === editor.store.objects ? suggestions.checks : []);
  editor.renderer.addLayer((painter) => {
    const onScreen = getVisibleChecks().filter(({ box }) => boxesOverlap(box, editor.view.box));
    for (const check of onScreen.filter((it, index) => index < MAX_RINGS || it.key === checkNavigator.current?.key)) {
      const radius = 0.72 * getLongestSide(check.box) * painter.scale + 6;
      const width = check.key === checkNavigator.current?.key ? 2.5 : 1.5;
      painter.drawDot(getCentre(check.box), radius, { stroke: getCheckColour(check), width, cased: true });
    }
    for (const outline of checkNavigator.preview) painter.drawShape(outline, { ...STYLES.preview, opacity: 0 });
  });
  editor.minimap.addLayer((painter) =>
    getVisibleChecks().forEach((check) => painter.drawDot(getCentre(check.box), 2, { fill: getCheckColour(check) })),
  );
  suggestions.on("change", () => editor.minimap.redraw());

  /** @type {string[]} */
  let currentIds = [];
  editor.hooks.isInCurrentCheck = (id) => currentIds.includes(id);
  checkNavigator.on("change", () => {
    const previousIds = currentIds;
    currentIds = checkNavigator.current?.objects.map(({ id }) => id) ?? [];
    editor.renderer.restyle([...previousIds, ...currentIds]);
  });
}
